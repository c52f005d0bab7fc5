import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from render.report_data import make_loan_sample

import clearwood


@pytest.fixture(scope="package")
def browser():
    """Launches the system's Chromium, so that Playwright does not download one."""
    if not (executable := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(browser, tmp_path):
    """`open_page(text)` loads `text` from a file. Teardown fails on any page error, dialog or external request."""
    page = browser.new_page(viewport={"width": 1400, "height": 1000}, offline=True)
    errors = []
    page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    page.on("pageerror", errors.append)
    page.on("dialog", errors.append)
    page.on("request", lambda request: None if request.url.startswith(tmp_path.as_uri()) else errors.append(request))

    def open_text(text, name="page.html"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        page.goto((tmp_path / name).as_uri())
        return page

    yield open_text
    page.close()
    assert not errors


@pytest.fixture(scope="package")
def markup_dataset():
    """Returns (X, y) whose labels are very long, or are markup or code unless escaped."""
    labels = [
        "</script><script>alert(1)</script>",
        "<img src=x onerror=alert(1)><!--",
        '"\\N &amp; \\" ]]> \ufffe',
        "__proto__",
        "黏土质地非常坚硬而且排水不良的土壤类型" * 3,
        "W" * 90,
        "/*data*/\u2028\x1b",
    ]
    x = np.repeat(labels, 60)
    return pd.DataFrame({"</title><b>": x}), pd.Series(np.roll(x, 60), name="<i>&")


@pytest.fixture(scope="package")
def loan_classifier():
    return clearwood.CARTClassifier(max_leaf_nodes=6, prune="none", n_jobs=1).fit(*make_loan_sample(0)[:2])
