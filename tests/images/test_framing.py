import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote.images import framing


@pytest.mark.parametrize("zoom", [0.5, 1.6])
def test_the_measured_radius_follows_the_zoom(picture, zoom):
    ratio = framing.measure_radius(framing.zoomed(picture, zoom, 160)) / framing.measure_radius(picture)
    assert ratio == pytest.approx(zoom, rel=0.1)


def test_a_bright_neighbour_or_sky_does_not_change_the_radius(picture):
    crowded = cv2.circle(cv2.add(picture, (25, 25, 25, 0)), (110, 90), 10, (255, 255, 255), -1)
    assert framing.measure_radius(crowded) == pytest.approx(framing.measure_radius(picture), rel=0.05)


@given(st.floats(0.005, 0.5))
def test_zoom_leaves_trained_sizes_alone_and_brings_others_among_them_without_a_jump(radius):
    trained = framing.Framing(0.12, 0.08, 0.2)
    zoom = trained.zoom(radius)
    assert zoom == 1 if 0.08 <= radius <= 0.2 else 0.08 <= radius * zoom <= 0.2
    assert abs(np.log(trained.zoom(radius * 1.01) / zoom)) < 0.031
