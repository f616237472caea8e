from galaxyvote.demo import __main__ as demo


def test_without_data_the_demo_says_that_its_galaxies_are_simulated(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "SIMULATED", 40)
    demo.main()
    printed = capsys.readouterr().out
    assert "Predictions for SIMULATED galaxies" in printed and "description" in printed
    assert not (tmp_path / "data").exists()
