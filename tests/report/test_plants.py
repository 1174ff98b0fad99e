import html
import json
import re
import shutil
import subprocess

import pytest

from pvcore import pv, report
from pvcore.pv.evaluation.amounts import Scale
from pvcore.report.page import amount

SITE, WEATHER, POWER = pv.demo_plant()
PAST, NOW = slice("2013-06-01", "2013-07-10"), slice("2013-07-11", "2013-07-30")
TITLE = "<b>=1+1</b> & {{ 7 * 7 }} <script>alert(1)</script>"
BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
# The test's own probe. The page under test is framed as it is, and has no script.
PROBE = """<body onload="document.body.textContent = JSON.stringify(
  [...document.querySelectorAll('iframe')].map(frame => frame.contentDocument).map(page => ({
    title: page.querySelector('h1').innerText,
    drawn: [...page.images].filter(image => image.naturalWidth > 0 && image.width > 250).length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    fetched: page.defaultView.performance.getEntriesByType('resource').length})))">"""


@pytest.fixture(scope="module")
def model():
    return pv.PlantModel(SITE).fit(WEATHER[PAST], POWER[PAST])


@pytest.fixture(scope="module")
def pages(model):
    power = POWER.copy()
    power["2013-07-15":"2013-07-17"] = 0
    findings = pv.check(SITE, WEATHER[NOW], power).findings
    result = pv.backtest(model, WEATHER[PAST.start : NOW.stop], power, folds=1)
    return {
        "forecast": report.forecast_report(model.predict(WEATHER[NOW]), None, findings, TITLE),
        "backtest": report.backtest_report(result, TITLE),
        "audit": report.audit_report(pv.audit(model, WEATHER[NOW], power), findings, TITLE),
        "devices": report.devices_report(
            {TITLE: power[NOW], "$a$": POWER[NOW], "b": POWER[NOW]}, title=TITLE
        ),
    }


def headline(page, name):
    return re.search(f"<dt>{name}</dt><dd>(.*?)</dd>", page)[1]


def test_each_page_stands_alone_lists_the_faults_and_keeps_text_as_text(pages):
    for page in pages.values():
        assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="(.{9})', page))
        assert "<script" not in page and "<b>" not in page
        assert "<li>An outage" in page or "<td>outage</td>" in page
        assert "America/Denver" in page
        assert not re.search(r"\bnan\b", re.sub(r'src=".*?"', "", page))


def test_the_figures_are_the_forecasts(model, pages):
    total = model.predict(WEATHER[NOW]).mean().sum()
    assert float(headline(pages["forecast"], "Expected energy")[:-4]) == pytest.approx(
        total, rel=0.02
    )
    assert "2013-07-15 to 2013-07-17</th>" in pages["audit"]


def test_measured_power_is_matched_by_time(model):
    forecast = model.predict(WEATHER[NOW].sample(frac=1, random_state=0))
    page = report.forecast_report(forecast, POWER.tz_convert("UTC")[::-1])
    expected = pv.Backtest.of(model.predict(WEATHER[NOW]), POWER).scores["mae"]
    assert headline(page, "Mean absolute error") == amount(expected, "kW")
    with pytest.raises(ValueError, match="no daylight value"):
        report.forecast_report(forecast, POWER[PAST])


def test_an_audits_headlines_add_up_and_agree_with_its_verdict(pages):
    names = ["Expected", "= Actual", r"\+ Lost", r"\+ Ordinary scatter", r"\+ Not judged"]
    texts = [headline(pages["audit"], name) for name in names]
    expected, *parts = (float(text.removesuffix(" kWh")) for text in texts)
    assert sum(parts) == pytest.approx(expected, abs=2)
    assert f"The plant lost {texts[2]}" in pages["audit"]


@pytest.mark.parametrize(
    ("kwh", "text"),
    [(85.24, "85.2 kWh"), (9_400, "9,400 kWh"), (12_430, "12.4 MWh"), (2e8, "200 GWh")],
)
def test_large_amounts_are_in_larger_units(kwh, text):
    assert Scale.for_energy(kwh).text(kwh) == text


def test_a_forecast_of_a_few_hours(model):
    page = report.forecast_report(model.predict(WEATHER["2013-07-11 09:00":"2013-07-11 12:00"]))
    assert headline(page, "Expected energy") == "–"
    assert page.count("<img") == 1


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (0.012345, "0.0123"), (-1.5, "-1.50"), (1234567.8, "1,234,568")]
)
def test_amounts(value, text):
    assert amount(value) == text


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_the_pages_render_in_chromium_on_a_desk_and_on_a_phone(pages, tmp_path, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD", raising=False)  # a sanitizer is for the core, not the browser
    frames = [
        f'<iframe width="{width}" srcdoc="{html.escape(page)}"></iframe>'
        for width in (1200, 360)
        for page in pages.values()
    ]
    probe = tmp_path / "probe.html"
    probe.write_text('<meta charset="utf-8">' + PROBE + "".join(frames), encoding="utf-8")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}", *offline]
    shown = subprocess.run(
        [BROWSER, *options, "--dump-dom", probe.as_uri()],
        capture_output=True,
        timeout=120,
        check=True,
    ).stdout.decode()
    seen = json.loads(html.unescape(re.search(r">(\[\{.*\}\])</body>", shown)[1]))
    wanted = [{"title": TITLE, "drawn": n, "overflows": False, "fetched": 0} for n in (2, 5, 2, 1)]
    assert seen == 2 * wanted
