"""The two papers' experiments, which [papers.md](papers.md) gives in full."""

import numpy as np
import pytest

from bench import papers


def test_pv_table2(figure, data):
    error = papers.pv_table2(data).loc[10, "mse_test"]
    figure("PV paper, Table 2: test MSE with 10 neurons (paper 1.4e-4)", error, at_most=1e-6)


def test_pv_table3(figure, data):
    table = papers.pv_table3(data)
    error = table.loc["auto", "mse_test"]
    figure('PV paper, Table 3: test MSE with spread="auto" (paper 3.9e-4)', error, at_most=3.9e-4)
    assert (table["mse_test"] / table["mse_test, paper"]).drop("auto").between(0.5, 2).all()


def test_pv_table4(figure):
    table = papers.pv_table4()
    np.testing.assert_allclose(table["voc"], table["voc, paper"], rtol=1e-6)
    close = int((table["off_percent"].abs() < 1).sum())
    figure("PV paper, Table 4: powers within 1 %", close, at_least=29, unit="of 31")


def test_transport_table2():
    table = papers.transport_table2()
    for name, tolerance in {"prob_below_8": 1e-3, "prob_above_40": 1e-3, "lower_90": 2e-4}.items():
        ours, paper = table[name], table[f"{name}, paper"]
        if name == "prob_above_40":  # the paper's 1 − cdf ran out of digits in these rows
            ours, paper = ours.drop([1, 3]), paper.drop([1, 3])
        assert ours.tolist() == pytest.approx(paper.tolist(), rel=tolerance, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize(("ensemble", "share"), [("pairwise", 1), ("stacked", 0.75)])
def test_transport_table3(figure, data, ensemble, share):
    paper = papers.printed("an-table3")["rmse"]
    ratios = [papers.building_scores(data, ensemble, n)["rmse"] / paper[n] for n in (260, 160, 80)]
    case = f"Transport paper, Table 3, {ensemble}: RMSE over the paper's, worst of three sizes"
    figure(case, max(ratios), at_most=share)
