"""Writes the document of `report_to_json` as an Excel workbook: one sheet per section, with native charts."""

import io
import itertools
import json
import math
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs

Json = dict[str, Any]

MAX_CELL_LENGTH = 32_767
MAX_COLUMN_WIDTH = 70
CHART_DATA_SHEET = "Chart data"
CHART_WIDTH, CHART_HEIGHT = 440, 340  # In pixels; a row has 20.
CHART_ROW_COUNT = 18
CHARTS_PER_ROW = 3
NUMBER_FORMATS = {"text": "@", "node": "0", "percent": "0.0%", "two_decimals": "0.00", "four_decimals": "0.0000"}
HEADER_STYLE = {"bold": True, "bg_color": "#F4F6F8", "bottom": 1, "text_wrap": True}
MUTED_STYLE = {"font_color": "#566270"}


def build_workbook(document_json: str | bytes) -> bytes:
    """Return the contents of the xlsx file."""
    document = json.loads(document_json)
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as workbook:
        sheets = [SheetWriter(workbook, section["title"]) for section in document["sections"]]
        chart_writer = ChartWriter(workbook)
        sheets[0].write_paragraphs(document["title"], [document["subtitle"], *document["notes"]], font_size=16)
        for sheet, section in zip(sheets, document["sections"], strict=True):
            sheet.write_paragraphs("", section["paragraphs"])
            sheet.insert_charts([chart_writer.create_chart(chart) for chart in section["charts"]], section["charts"])
            for table in section["tables"]:
                sheet.write_table(table)
            for listing in section["listings"]:
                sheet.write_listing(listing)
    return output.getvalue()


def choose_number_format(column: Json) -> str:
    if column["format"] in NUMBER_FORMATS:
        return NUMBER_FORMATS[column["format"]]
    numbers = [abs(cell) for cell in column["cells"] if isinstance(cell, int | float) and cell != 0]
    if all(float(number).is_integer() for number in numbers):
        return "#,##0"
    # The values of one column may differ by orders of magnitude, as the means of the inputs do.
    decimal_count = 1 if column["format"] == "count" else 3 - math.floor(math.log10(sorted(numbers)[len(numbers) // 4]))
    return "0.000E+00" if decimal_count > 8 else "#,##0." + "0" * max(decimal_count, 1)


def expand_intervals(table: Json) -> list[Json]:
    """Return the columns of `table`, with a column for each confidence limit."""
    columns = []
    for column in table["columns"]:
        columns.append(column)
        for index, limit in enumerate(["lower", "upper"] if column["intervals"] else []):
            cells = [interval[index] for interval in column["intervals"]]
            columns.append(column | {"title": f"{column['title']}, {limit} 95%", "cells": cells})
    return columns


class SheetWriter:
    """Appends blocks to a worksheet, from top to bottom."""

    def __init__(self, workbook: Any, name: str) -> None:
        self.workbook, self.sheet, self.row = workbook, workbook.add_worksheet(name), 0
        self.column_widths: dict[int, int] = {}
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def write_cell(self, row: int, column: int, value: str | float | None, cell_format: Any = None) -> None:
        """Unlike XlsxWriter's `write`, this never turns a string into a formula, a link or markup."""
        if value is None or value == "":
            self.sheet.write_blank(row, column, None, cell_format)
        elif not isinstance(value, str):
            self.sheet.write_number(row, column, value, cell_format)
        elif len(value) > MAX_CELL_LENGTH:
            self.write_cell(row, column, value[: MAX_CELL_LENGTH - 1] + "…", cell_format)
        elif value.startswith("<r>") and value.endswith("</r>"):  # write_string would copy it into the XML unescaped.
            formats = [] if cell_format is None else [cell_format]
            self.sheet.write_rich_string(row, column, value[0], value[1], value[2:], *formats)
        else:
            self.sheet.write_string(row, column, value, cell_format)

    def write_paragraphs(self, title: str, paragraphs: list[str], font_size: int = 13) -> None:
        """Write the lines that are not empty, without a gap after them."""
        styles = [{"bold": True, "font_size": font_size}, *[MUTED_STYLE] * len(paragraphs)]
        for text, style in zip([title, *paragraphs], styles, strict=True):
            if text:
                self.write_cell(self.row, 0, text, self.workbook.add_format(style))
                self.row += 1

    def write_listing(self, listing: Json) -> None:
        self.start_block(listing)
        cell_format = self.workbook.add_format({"font_name": "Courier New", "num_format": "@"})
        for line in listing["lines"]:
            self.write_cell(self.row, 0, line, cell_format)
            self.row += 1

    def write_table(self, table: Json) -> None:
        self.start_block(table)
        columns = expand_intervals(table)
        is_transposed = table["is_transposed"]
        if any(column["group"] for column in columns):
            self.write_group_headers(columns)
        for index, column in enumerate(columns):
            is_text = column["format"] == "text"
            alignment = {"align": "left" if is_text and not is_transposed else "right"}
            style = {"num_format": choose_number_format(column), "valign": "top", "text_wrap": is_text}
            title_style = HEADER_STYLE | alignment if not is_transposed else HEADER_STYLE if index == 0 else {}
            title_format = self.workbook.add_format(title_style)
            cell_format = self.workbook.add_format(
                (HEADER_STYLE if is_transposed and index == 0 else style) | alignment
            )
            for offset, cell in enumerate([column["title"], *column["cells"]]):
                row, column_index = (index, offset) if is_transposed else (offset, index)
                self.write_cell(self.row + row, column_index, cell, cell_format if offset > 0 else title_format)
                self.fit_column(column_index, cell if offset > 0 or is_transposed else None)
        self.row += len(columns) if is_transposed else 1 + len(columns[0]["cells"])

    def insert_charts(self, charts: list[Any], descriptions: list[Json]) -> None:
        """Place the charts below the last block, each with its caption as its alternative text."""
        for index, (chart, description) in enumerate(zip(charts, descriptions, strict=True)):
            row = self.row + index // CHARTS_PER_ROW * CHART_ROW_COUNT
            x_offset = index % CHARTS_PER_ROW * (CHART_WIDTH + 10)
            options = {"x_offset": x_offset, "description": description["caption"], "object_position": 2}
            self.sheet.insert_chart(row, 0, chart, options)
        self.row += math.ceil(len(charts) / CHARTS_PER_ROW) * CHART_ROW_COUNT

    def start_block(self, block: Json) -> None:
        self.row += self.row > 0
        self.write_paragraphs(block["title"], [block["caption"]])

    def write_group_headers(self, columns: list[Json]) -> None:
        cell_format = self.workbook.add_format(HEADER_STYLE | {"align": "center_across", "text_wrap": False})
        for group, members in itertools.groupby(enumerate(columns), lambda item: item[1]["group"]):
            for position, (index, _) in enumerate(members if group else []):
                self.write_cell(self.row, index, group if position == 0 else None, cell_format)
        self.row += 1

    def fit_column(self, column: int, cell: str | float | None) -> None:
        width = min(max(len(cell) + 2 if isinstance(cell, str) else 0, 13), MAX_COLUMN_WIDTH)
        if width > self.column_widths.get(column, 0):
            self.column_widths[column] = width
            self.sheet.set_column(column, column, width)


class ChartWriter:
    """Creates charts that refer to cells of the last sheet.

    Titles and names are cells too, since XlsxWriter would take a name such as `=Sheet!A1` for a reference.
    """

    def __init__(self, workbook: Any) -> None:
        self.workbook, self.data, self.column = workbook, SheetWriter(workbook, CHART_DATA_SHEET), 0

    def create_chart(self, chart: Json) -> Any:
        is_bar_chart = bool(chart["categories"])
        native_chart = self.workbook.add_chart({"type": "bar" if is_bar_chart else "scatter"})
        self.data.write_cell(0, self.column, chart["title"], self.workbook.add_format({"bold": True}))
        native_chart.set_title({"name": [CHART_DATA_SHEET, 0, self.column], "name_font": {"size": 12}})
        for series in chart["series"]:
            native_chart.add_series(self.write_series(chart, series))
        unnamed_indices = [index for index, series in enumerate(chart["series"]) if not series["name"]]
        native_chart.set_legend({"none": is_bar_chart, "position": "bottom", "delete_series": unnamed_indices})
        if is_bar_chart:  # XlsxWriter's x axis is the horizontal one, which has the values.
            native_chart.set_x_axis(make_axis_options(chart["y_axis"]) | {"label_position": "high"})
            native_chart.set_y_axis({"reverse": True})
        else:
            native_chart.set_x_axis(make_axis_options(chart["x_axis"]))
            native_chart.set_y_axis(make_axis_options(chart["y_axis"]))
        native_chart.set_size({"width": CHART_WIDTH, "height": CHART_HEIGHT})
        self.column += 1
        return native_chart

    def write_series(self, chart: Json, series: Json) -> Json:
        """Write the values of `series`, and return its options for `add_series`."""
        x_values, y_values = zip(*series["points"], strict=True)
        self.data.write_cell(1, self.column, series["name"] or "(unnamed)")
        options: Json = {"name": [CHART_DATA_SHEET, 1, self.column]}
        options["categories"] = self.write_values(chart["x_axis"]["title"], chart["categories"] or x_values)
        options["values"] = self.write_values(chart["y_axis"]["title"], y_values)
        color, style = series["color"], series["style"]
        if chart["categories"]:
            return options | {"fill": {"color": color}, "gap": 60}
        if style != "markers":
            width, dash_type = 1 if style == "reference" else 2, "solid" if style == "line" else "dash"
            return options | {
                "marker": {"type": "none"},
                "line": {"color": color, "width": width, "dash_type": dash_type},
            }
        if series["error_bars"]:
            options["y_error_bars"] = {"type": "custom", "line": {"color": color}}
            for index, key in enumerate(["minus_values", "plus_values"]):
                limits = [bar[index] for bar in series["error_bars"]]
                lengths = [0 if None in pair else abs(pair[0] - pair[1]) for pair in zip(y_values, limits, strict=True)]
                self.write_values(["Error bar below", "Error bar above"][index], lengths)
                options["y_error_bars"][key] = self.format_last_range(len(lengths))
        return options | {"marker": {"type": "circle", "size": 6, "fill": {"color": color}, "border": {"color": color}}}

    def write_values(self, title: str, values: Any) -> list[str | int]:
        """Fill the next column, and return the range of `values`."""
        for row, value in enumerate([title, *values], 2):
            self.data.write_cell(row, self.column, value)
        self.data.fit_column(self.column, title)
        self.column += 1
        return [CHART_DATA_SHEET, 3, self.column - 1, 2 + len(values), self.column - 1]

    def format_last_range(self, length: int) -> str:
        """Error bars take a range only as a formula."""
        return f"='{CHART_DATA_SHEET}'!{xl_range_abs(3, self.column - 1, 2 + length, self.column - 1)}"


def make_axis_options(axis: Json) -> Json:
    return {
        "name": axis["title"],
        "name_font": {"bold": False},
        "min": axis["min"],
        "max": axis["max"],
        "log_base": 10 if axis["is_logarithmic"] else None,
        "num_format": "0%" if axis["max"] == 1 else "0.0%" if axis["format"] == "percent" else "General",
        "label_position": "low",
        "major_gridlines": {"visible": True, "line": {"color": "#E9ECEF"}},
    }
