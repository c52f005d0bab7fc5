"""PNG, PDF and `plot`, which draw the SVG with matplotlib."""

import io
import itertools
import shutil
import subprocess
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image

import clearwood


@pytest.fixture
def tree(species_dataset):
    return clearwood.CARTClassifier(max_leaf_nodes=4, pos_label="Chinstrap").fit(*species_dataset)


def test_png_matches_chromium_rendering_of_svg(tree, open_page):
    screenshot = Image.open(io.BytesIO(open_page(tree.export("svg"), "tree.svg").locator("svg").screenshot()))
    image = Image.open(io.BytesIO(tree.export("png")))
    assert image.size == (2 * screenshot.width, 2 * screenshot.height)
    # Averaging over blocks removes the differences between glyphs.
    expected, actual = (
        np.asarray(item.convert("RGB").reduce(size), float) for item, size in [(screenshot, 12), (image, 24)]
    )
    assert np.abs(actual - expected).mean() < 4


@pytest.mark.parametrize("figure_size", [(4, 3), (16, 6)])
def test_plot_scales_text_with_axes(tree, figure_size):
    figure = Figure(figsize=figure_size)
    ax = figure.subplots(1, 2)[1]
    assert tree.plot(ax=ax, title="$1 to $2") is ax
    figure.savefig(io.BytesIO(), format="raw")
    svg_texts = ElementTree.fromstring(tree.export("svg", title="$1 to $2")).findall(".//{*}text")
    assert [text.get_text() for text in ax.texts] == [text.text for text in svg_texts]
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(ax.bbox.contains(*box.p0) and ax.bbox.contains(*box.p1) for box in boxes)
    assert not any(first.padded(-1).overlaps(second.padded(-1)) for first, second in itertools.combinations(boxes, 2))


def test_plot_without_axes_creates_figure(tree):
    ax = tree.plot(max_depth=1)
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


def test_pdf_is_reproducible_and_contains_chinese_text(tmp_path):
    if not shutil.which("pdftotext") or not subprocess.check_output(["fc-list", ":lang=zh"]):
        pytest.skip("pdftotext or a Chinese font is not installed")
    model = clearwood.ID3Classifier().fit(pd.DataFrame({"年龄": ["青年", "老年"] * 5}), ["是", "否"] * 5)
    with warnings.catch_warnings(action="error"):
        assert model.export(tmp_path / "tree.pdf") == model.export("pdf")
    assert "年龄=青年" in "".join(subprocess.check_output(["pdftotext", tmp_path / "tree.pdf", "-"], text=True).split())


def test_character_without_font_gives_one_warning(tree):
    with pytest.warns(UserWarning, match="no installed font has the characters") as caught_warnings:
        tree.export("png", title="\U0010fffd", max_depth=0)
    assert len(caught_warnings) == 1


def test_oversized_png_is_rejected():
    values = np.arange(1000.0)
    with pytest.raises(ValueError, match="too large for PNG"):
        clearwood.CARTRegressor(prune="none").fit(values[:, None], values).export("png", max_leaves=0)
