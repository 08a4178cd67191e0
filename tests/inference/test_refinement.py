"""ADVI's undercovering intervals, which are refined by a short NUTS run or else withheld."""

import numpy as np
import pytest

import zoo
from simulate import dmr, dtm
from zoo.cli.printing import format_as_text
from zoo.inference.fitting import plan_job
from zoo.inference.planning import Options


@pytest.mark.stan
def test_refinement_matches_the_standard_deviations_of_nuts():
    sample = dmr.simulate(1, **dmr.PRESETS["small"] | {"length": 10})
    corpus, model = zoo.corpus_of(sample), zoo.DMR(**sample.settings)
    option_sets = (
        {"method": "nuts", "chains": 2},
        {"method": "advi"},
        {"method": "advi", "refine": False},
    )
    fits = [model.fit(corpus, verbose=False, **options) for options in option_sets]
    nuts_sd, refined, unrefined = (
        np.sort(fit.posterior["intercept"].std(("chain", "draw"))) for fit in fits
    )
    assert unrefined.mean() < 0.7 * nuts_sd.mean()
    np.testing.assert_allclose(refined, nuts_sd, rtol=0.3)
    assert fits[1].effects()["lower"].notna().all() and "refined" in fits[1].diagnostics.verdict
    assert fits[2].effects()["lower"].isna().all() and fits[2].effects()["mean"].notna().all()


@pytest.mark.stan
def test_withheld_intervals_are_absent_from_every_output(tmp_path):
    sample = dtm.simulate(1, **dtm.PRESETS["small"])
    corpus, model = zoo.corpus_of(sample), zoo.DTM(spread=1.2, **sample.settings)
    model.fit(corpus, "advi", refine=False, verbose=False).save(tmp_path / "fit.nc")
    fit = zoo.load(tmp_path / "fit.nc")
    assert fit.withholds("drift") and not fit.withholds("spread")
    assert "are withheld" in fit.diagnostics.verdict
    for table in (fit.summary("drift"), fit.trajectories(), fit.forecast(1, ["w00"])):
        assert table[["lower", "upper"]].isna().all(axis=None) and table["mean"].notna().all()
    assert fit.top_words(3)["lower"].isna().all()
    assert fit.summary("trend")["lower"].notna().all()
    score = zoo.check_recovery(fit, corpus, sample.truth).scores["shares"]
    assert score.withheld and 0 < score.coverage <= 1
    assert "(drift), point estimate" in format_as_text(fit, corpus, None, 3)
    zoo.write_report(fit, corpus, tmp_path / "page.html")
    assert "nan" not in (tmp_path / "page.html").read_text("utf-8").split()


@pytest.mark.parametrize(("words", "refined"), [(100, True), (20_000, False)])
def test_refinement_is_the_default_only_within_its_time_budget(words, refined):
    sample = dtm.simulate(1, words=words)
    corpus, model = zoo.corpus_of(sample), zoo.DTM(**sample.settings)
    assert plan_job(model, corpus, "advi", Options()).plan.refine == refined
    assert plan_job(model, corpus, "advi", Options(refine=True)).plan.refine
    assert not plan_job(zoo.LDA(), corpus, "advi", Options()).plan.refine
