// The sections of a report on the ranking and the calibration of the predictions.

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "render/report_sections.hpp"

#include <array>
#include <ranges>

namespace clearwood {
namespace {

/// The palette of Okabe and Ito, which readers with color blindness can distinguish.
constexpr std::array sample_colors{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1b2530"};

ChartAxis make_fraction_axis(std::string title) {
    return {.title = std::move(title), .format = CellFormat::percent, .min = 0, .max = 1};
}

ChartSeries make_reference_line(Point from, Point to) {
    return {.color = "#9aa3ad", .style = SeriesStyle::reference, .points = {from, to}};
}

std::vector<Point> compute_training_gain_curve(const Evaluation& training) {
    std::vector<Point> points(1);
    for (const GainsRow& row : training.gains) {
        if (!std::isnan(row.cumulative_gain) &&
            (row.cumulative_share >= points.back().x + 0.002 || &row == &training.gains.back())) {
            points.push_back({row.cumulative_share, row.cumulative_gain});
        }
    }
    return points.size() > 1 ? points : std::vector<Point>();
}

/// Gain is piecewise linear but lift = gain / fraction is not, so the curve is resampled at each percent.
std::vector<Point> compute_lift_curve(std::span<const Point> gain_curve) {
    std::vector<Point> points;
    for (int percent = 1; percent <= 100 && !gain_curve.empty(); ++percent) {
        const double fraction = std::min(percent / 100.0, gain_curve.back().x);
        const auto end = std::ranges::lower_bound(gain_curve, fraction, {}, &Point::x);
        const Point start = *std::prev(end);
        points.push_back({fraction, std::lerp(start.y, end->y, (fraction - start.x) / (end->x - start.x)) / fraction});
    }
    return points;
}

/// The two cumulative distributions are the coordinates of the ROC curve.
ReportChart make_ks_chart(const SampleValidation& sample, const std::string& color) {
    const Evaluation& evaluation = sample.evaluation;
    if (evaluation.roc.empty() || std::isnan(evaluation.scores.ks)) {
        return {};
    }
    const double event_rate = summarize_calibration(sample.calibration).actual;
    const auto get_row_fraction = [&](Point point) { return std::lerp(point.x, point.y, event_rate); };
    ChartSeries events{.name = "events", .color = color};
    ChartSeries non_events{.name = "non-events", .color = color, .style = SeriesStyle::dashed};
    for (const Point& point : evaluation.roc) {
        events.points.push_back({get_row_fraction(point), point.y});
        non_events.points.push_back({get_row_fraction(point), point.x});
    }
    const Point widest = std::ranges::max(evaluation.roc, {}, [](Point point) { return point.y - point.x; });
    const double widest_x = get_row_fraction(widest);
    return {.title = "KS: " + sample.name,
            .caption = format_text("KS = {:.4f}, the maximum of the events' curve minus the non-events'.",
                                   evaluation.scores.ks),
            .x_axis = make_fraction_axis("% of rows, by descending probability"),
            .y_axis = make_fraction_axis("Cumulative % of the class"),
            .series = {make_reference_line({widest_x, widest.x}, {widest_x, widest.y}), events, non_events}};
}

std::string format_roc_series_name(const SampleValidation& sample) {
    const Scores& scores = sample.evaluation.scores;
    const double auc = sample.evaluation.by_class[sample.evaluation.positive].auc;
    return format_text("{}: AUC {:.3f}", sample.name, auc) +
           (std::isnan(scores.auc_interval.low) || std::abs(scores.auc - auc) > 1e-9
                ? ""
                : format_text(" ({:.3f} to {:.3f})", scores.auc_interval.low, scores.auc_interval.high));
}

ReportTable make_calibration_table(const Validation& validation, bool classifies) {
    const CellFormat format = classifies ? CellFormat::percent : CellFormat::number;
    std::vector<CalibrationBin> bins;
    ReportColumn names{.title = "Sample"};
    for (const SampleValidation& sample : validation.samples) {
        bins.append_range(sample.calibration);
        names.cells.resize(bins.size(), sample.name);
    }
    ReportTable table{.id = "calibration",
                      .title = "Calibration bins",
                      .caption = "One bin per distinct prediction, or deciles if there are more than 20."};
    table.columns = {
        names, make_report_column("Rows", CellFormat::count, bins, &CalibrationBin::weight),
        make_report_column("Mean predicted", format, bins, &CalibrationBin::predicted),
        make_report_column(classifies ? "Event rate" : "Mean actual", format, bins, &CalibrationBin::actual)};
    std::ranges::transform(bins, std::back_inserter(table.columns.back().intervals), &CalibrationBin::interval);
    if (!classifies) {
        table.caption += " A bin has at least 5 rows.";
        table.columns.push_back(make_report_column(
            "Mean residual", format, bins, [](const CalibrationBin& bin) { return bin.actual - bin.predicted; }));
        table.columns.push_back(make_report_column("Residual sd", format, bins, &CalibrationBin::residual_deviation));
    }
    return table;
}

ReportChart make_residual_histogram_chart(const Validation& validation) {
    const double width = validation.residual_bin_width;
    ReportChart chart{.title = "Distribution of residuals",
                      .caption = format_text("Bins of width {}. The outermost include all residuals beyond ±{}.",
                                             format_significant(width), format_significant(max_residual_bin * width)),
                      .x_axis = ChartAxis{.title = "Residual (actual − predicted)"},
                      .y_axis = ChartAxis{.title = "% of rows", .format = CellFormat::percent, .min = 0}};
    for (const SampleValidation& sample : validation.samples) {
        if (sample.residuals) {
            ChartSeries series{.name = sample.name, .color = get_sample_color(validation, sample)};
            for (int bin = -max_residual_bin; const double fraction : *sample.residuals) {
                series.points.push_back({width * bin++, fraction});
            }
            chart.series.push_back(std::move(series));
        }
    }
    return chart;
}

}  // namespace

std::string get_sample_color(const Validation& validation, const SampleValidation& sample) {
    return sample_colors[static_cast<std::size_t>(&sample - validation.samples.data()) % sample_colors.size()];
}

ReportSection make_discrimination_section(const Model& model, const Validation& validation) {
    const bool classifies = model.schema.classifies();
    const std::string event = classifies ? validation.training.classes[validation.training.positive] : "";
    ReportChart roc{.title = "ROC curve",
                    .caption = format_text("“{}” versus the rest, with the 95% interval of the AUC.", event),
                    .x_axis = make_fraction_axis("False positive rate"),
                    .y_axis = make_fraction_axis("True positive rate"),
                    .series = {make_reference_line({0, 0}, {1, 1})}};
    ReportChart gains{.title = "Cumulative gains",
                      .caption = format_text("The part of {} that is in the top-ranked rows.",
                                             classifies ? "all “" + event + "” rows" : "the target's sum"),
                      .x_axis = make_fraction_axis("% of rows"),
                      .y_axis = make_fraction_axis("Cumulative gain"),
                      .series = roc.series};
    ReportChart lift{.title = "Lift",
                     .caption = format_text("The {} in the top-ranked rows, relative to all rows.",
                                            classifies ? "event rate" : "mean"),
                     .x_axis = gains.x_axis,
                     .y_axis = ChartAxis{.title = "Lift", .min = 0},
                     .series = {make_reference_line({0, 1}, {1, 1})}};
    const auto add_gain_curve = [&](const std::string& name, const std::string& color,
                                    const std::vector<Point>& curve) {
        gains.series.push_back({.name = name, .color = color, .points = curve});
        lift.series.push_back({.name = name, .color = color, .points = compute_lift_curve(curve)});
    };
    ReportSection section{.title = "Discrimination"};
    for (const SampleValidation& sample : validation.samples | std::views::filter(&SampleValidation::has_target)) {
        const std::string color = get_sample_color(validation, sample);
        add_gain_curve(sample.name, color, sample.evaluation.gain_curve);
        if (classifies) {
            roc.series.push_back(
                {.name = format_roc_series_name(sample), .color = color, .points = sample.evaluation.roc});
            section.charts.push_back(make_ks_chart(sample, color));
        }
    }
    if (!validation.reference_index) {
        add_gain_curve("Training", sample_colors[0], compute_training_gain_curve(validation.training));
    }
    section.charts.insert(section.charts.begin(), {roc, gains, lift});
    return section;
}

ReportSection make_calibration_section(const Model& model, const Validation& validation) {
    const bool classifies = model.schema.classifies();
    const CellFormat format = classifies ? CellFormat::percent : CellFormat::number;
    const double axis_min = classifies ? 0 : blank;
    ReportChart calibration{
        .title = classifies ? "Calibration" : "Predicted against actual",
        .caption = "Bins of similar predictions, with 95% intervals. A calibrated model follows the diagonal.",
        .x_axis = ChartAxis{.title = "Mean predicted", .format = format, .min = axis_min},
        .y_axis = ChartAxis{.title = classifies ? "Event rate" : "Mean actual", .format = format, .min = axis_min}};
    ReportChart residuals{.title = "Residuals",
                          .caption = "The mean residual of each bin, ± one standard deviation.",
                          .x_axis = calibration.x_axis,
                          .y_axis = ChartAxis{.title = "Residual (actual − predicted)"}};
    double min_prediction = axis_min;
    double max_prediction = blank;
    for (const SampleValidation& sample : validation.samples) {
        const ChartSeries empty_series{
            .name = sample.name, .color = get_sample_color(validation, sample), .style = SeriesStyle::markers};
        ChartSeries& actual_series = calibration.series.emplace_back(empty_series);
        ChartSeries& residual_series = residuals.series.emplace_back(empty_series);
        for (const CalibrationBin& bin : sample.calibration) {
            const double residual = bin.actual - bin.predicted;
            actual_series.points.push_back({bin.predicted, bin.actual});
            actual_series.error_bars.push_back(bin.interval);
            residual_series.points.push_back({bin.predicted, residual});
            residual_series.error_bars.push_back(
                {residual - bin.residual_deviation, residual + bin.residual_deviation});
            min_prediction = std::fmin(min_prediction, bin.predicted);
            max_prediction = std::fmax(max_prediction, bin.predicted);
        }
    }
    calibration.series.insert(calibration.series.begin(),
                              make_reference_line({min_prediction, min_prediction}, {max_prediction, max_prediction}));
    residuals.series.insert(residuals.series.begin(), make_reference_line({min_prediction, 0}, {max_prediction, 0}));
    ReportSection section{.title = "Calibration"};
    section.charts = {calibration};
    section.tables = {make_calibration_table(validation, classifies)};
    if (!classifies) {
        section.charts.push_back(residuals);
        section.charts.push_back(make_residual_histogram_chart(validation));
    } else if (!model.options.priors.empty() && validation.reference_index) {
        section.paragraphs.emplace_back(
            "The probabilities are adjusted to the model's priors, so they match only a sample whose class frequencies "
            "are those of the population.");
    }
    return section;
}

}  // namespace clearwood
