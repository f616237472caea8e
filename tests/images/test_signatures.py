import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote.images import geometry, signatures
from tests.files import noise


def signed(pictures):
    return signatures.signatures(np.array([signatures.cell_sums(np.ascontiguousarray(it)) for it in pictures]))


@given(st.integers(16, 100), st.integers(0, 1000), st.booleans())
def test_every_pose_of_a_picture_is_one_group_and_another_picture_is_not(side, seed, flat_sky):
    one, other = noise(seed, side), noise(seed + 1, side)
    if flat_sky:
        one, other = (np.pad(picture[:6, :6], ((3, side - 9), (3, side - 9), (0, 0))) for picture in (one, other))
    groups = signatures.groups(signed([*geometry.poses(one), other]))
    assert len(set(groups[:8])) == 1 and groups[8] != groups[0]


def test_real_galaxies_are_known_after_halving_and_compression_and_never_confused(real):
    pictures = [cv2.imread(path) for path in sorted((real / "galaxy-zoo-test/images").iterdir())]
    known = signed(pictures)
    assert len(set(signatures.groups(known))) == len(pictures)
    halved = (cv2.resize(np.rot90(it), (212, 212), interpolation=cv2.INTER_AREA) for it in pictures[:200])
    copies = [
        cv2.imdecode(cv2.imencode(".jpg", it, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], cv2.IMREAD_COLOR) for it in halved
    ]
    np.testing.assert_array_equal(signatures.twins(signed(copies), known), [range(200)] * 2)
