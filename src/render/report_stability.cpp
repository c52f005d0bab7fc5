#include "core/format.hpp"
#include "core/number_format.hpp"
#include "render/report_sections.hpp"

namespace clearwood {
namespace {

template <class Row>
ReportColumn make_interval_column(std::string title, CellFormat format, const std::vector<Row>& rows,
                                  double Row::* value, double Row::* low, double Row::* high) {
    ReportColumn column = make_report_column(std::move(title), format, rows, value);
    for (const Row& row : rows) {
        column.intervals.push_back({row.*low, row.*high});
    }
    return column;
}

ReportTable make_column_stability_table(const Stability& stability, bool is_tree) {
    using enum CellFormat;
    using Row = ColumnStability;
    const std::vector<Row>& rows = stability.columns;
    ReportTable table{.id = "column-stability", .title = "Columns", .caption = "How often the refits use each column."};
    table.columns = {
        make_report_column("Column", text, rows, &Row::column),
        make_report_column("In this model", text, rows, [](const Row& row) { return row.is_used ? "yes" : "no"; }),
        make_report_column("In refits", percent, rows, &Row::frequency),
        make_interval_column("Importance", percent, rows, &Row::importance, &Row::importance_low,
                             &Row::importance_high)};
    if (is_tree) {
        table.columns.push_back(make_report_column("At the root of refits", percent, rows, &Row::root_frequency));
    }
    return table;
}

ReportTable make_threshold_stability_table(const Stability& stability) {
    using enum CellFormat;
    using Row = ThresholdStability;
    return {.id = "threshold-stability",
            .title = "Thresholds",
            .caption = "How often a refit has a threshold within 5% of the rows of this one.",
            .columns = {make_report_column("Threshold", text, stability.thresholds, &Row::condition),
                        make_report_column("In refits", percent, stability.thresholds, &Row::frequency),
                        make_report_column("Nearest threshold of refits", text, stability.thresholds, &Row::interval)}};
}

ReportTable make_leaf_stability_table(const Stability& stability, bool is_tree, bool classifies) {
    using Row = LeafStability;
    const std::vector<Row>& rows = stability.leaves;
    const CellFormat format = classifies ? CellFormat::percent : CellFormat::number;
    ReportTable table{
        .id = "leaf-stability",
        .title = is_tree ? "Leaves" : "Rules",
        .caption = "The interval of the prediction spans the refits' mean predictions for the same rows."};
    table.columns = {
        make_report_column(is_tree ? "Leaf" : "Rule", CellFormat::node, rows, &Row::number),
        make_report_column("Rows", CellFormat::count, rows, &Row::rows),
        make_interval_column("Observed", format, rows, &Row::observed, &Row::low, &Row::high),
        make_interval_column("Predicted", format, rows, &Row::predicted, &Row::refit_low, &Row::refit_high)};
    if (classifies) {
        table.columns.insert(table.columns.begin() + 1,
                             make_report_column("Class", CellFormat::text, rows, &Row::label));
    }
    return table;
}

}  // namespace

ReportSection make_stability_section(const Model& model, const Validation& validation) {
    ReportSection section{.title = "Bootstrap stability"};
    if (!validation.reference_index) {
        return section;
    }
    if (!validation.stability) {
        section.paragraphs.emplace_back(
            "Not computed. To add it, give the training data as a sample, and set n_resamples (--n-resamples) to a "
            "number of refits, such as 100.");
        return section;
    }
    const Stability& stability = *validation.stability;
    const bool is_tree = std::holds_alternative<Tree>(model.members.front());
    section.paragraphs.push_back(format_text(
        "The learner was refitted on {} bootstrap resamples of the {} of “{}”. Intervals are 95%. The refits have {} "
        "to {} {}, and this model has {}.",
        format_count(stability.n_resamples), stability.resampled, validation.samples[*validation.reference_index].name,
        format_count(stability.leaf_count_low), format_count(stability.leaf_count_high), is_tree ? "leaves" : "rules",
        format_count(stability.leaf_count)));
    section.paragraphs.append_range(validation.stability_notes);
    section.tables = {make_column_stability_table(stability, is_tree), make_threshold_stability_table(stability),
                      make_leaf_stability_table(stability, is_tree, model.schema.classifies())};
    return section;
}

}  // namespace clearwood
