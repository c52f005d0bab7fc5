#include "core/format.hpp"
#include "model/condition_format.hpp"
#include "model/leaf_prediction.hpp"
#include "model/output_statistics.hpp"
#include "render/footnotes.hpp"
#include "render/report_sections.hpp"

#include <ranges>

namespace clearwood {
namespace {

std::string format_leaf_prediction(const Model& model, std::int32_t number) {
    const auto [output, equation, label] = get_output_view(model.members.front(), number, model);
    return model.schema.classifies() ? model.schema.target.levels[label]
           : equation != nullptr     ? format_equation(*equation, model.schema)
                                     : format_mean(output.mean, get_root_output(model.members.front()));
}

/// Joins the gains tables of the samples by leaf or rule number.
class LeafTableBuilder {
public:
    LeafTableBuilder(const Model& model, const Validation& validation) : model_(model), validation_(validation) {
        // A sample that is the training data would repeat the model's own statistics, so it only names their columns.
        const auto training_sample = std::ranges::find(validation.samples, true, &SampleValidation::is_training);
        const bool is_name_taken = std::ranges::contains(validation.samples, "Training", &SampleValidation::name);
        add_group(training_sample != validation.samples.end() ? training_sample->name
                  : is_name_taken                             ? "Training (in the model)"
                                                              : "Training",
                  validation.training, true);
        for (const SampleValidation& sample : validation.samples) {
            if (&sample != std::to_address(training_sample)) {
                add_group(sample.name, sample.evaluation, sample.has_target);
            }
        }
    }

    [[nodiscard]] ReportTable make_rates_table(std::size_t max_levels) const {
        using enum CellFormat;
        const bool classifies = model_.schema.classifies();
        const std::size_t event_class = validation_.training.positive;
        std::vector<std::string> conditions = format_member_conditions(
            model_.members.front(), model_.schema, {.use_default_marker = true, .max_levels = max_levels},
            [&](std::int32_t node_number) -> bool { return is_listed_[node_number]; });
        ReportTable table = make_table(
            "leaves", classifies ? format_text("Event rate of “{}”", model_.schema.target.levels[event_class]) : "Mean",
            "Highest in training first, with 95% intervals.");
        if (!classifies && groups_.size() > 1) {
            table.caption += " A sample's mean of under 5 rows is omitted.";
        }
        if (std::ranges::any_of(groups_, [](const Group& group) { return group.evaluation->overlap; })) {
            table.caption += " The rules overlap: a row counts in every rule that covers it.";
        }
        for (const std::string_view legend : describe_default_markers(model_)) {
            table.caption += format_text(" {}", legend);
        }
        table.columns.push_back(make_report_column("Conditions", text, numbers_, [&](std::int32_t node_number) {
            return std::move(conditions[node_number]);
        }));
        table.columns.push_back(make_report_column("Prediction", text, numbers_, [&](std::int32_t node_number) {
            return format_leaf_prediction(model_, node_number);
        }));
        for (const Group& group : groups_) {
            table.columns.push_back(make_column(group, "Rows", count, &GainsRow::rows));
            table.columns.push_back(make_column(group, "% of rows", percent, &GainsRow::share));
            if (!group.has_target) {
                continue;
            }
            if (classifies) {
                table.columns.push_back(make_column(group, "Events", count, [&](const GainsRow& row) {
                    return row.rows > 0 ? group.evaluation->outputs[row.number].counts[event_class] : 0.0;
                }));
            }
            ReportColumn& rates = table.columns.emplace_back(
                make_column(group, classifies ? "Event rate" : "Mean", classifies ? percent : number, &GainsRow::rate));
            for (const std::int32_t node_number : numbers_) {
                const GainsRow& row = *group.rows[node_number];
                rates.intervals.push_back({row.low, row.high});
            }
        }
        return table;
    }

    [[nodiscard]] ReportTable make_gains_table() const {
        using enum CellFormat;
        const auto has_lift = [](const GainsRow& row) { return !std::isnan(row.lift); };
        if (std::ranges::none_of(validation_.training.gains, has_lift)) {  // Some leaf has a negative mean.
            return {};
        }
        ReportTable table =
            make_table("gains", "Gains", "Accumulated in the order of training, with each row counted once.");
        for (const Group& group : groups_ | std::views::filter(&Group::has_target)) {
            table.columns.push_back(make_column(group, "Lift", two_decimals, &GainsRow::lift));
            if (&group != groups_.data() || !group.evaluation->overlap) {
                table.columns.push_back(
                    make_column(group, "Cumulative % of rows", percent, &GainsRow::cumulative_share));
                table.columns.push_back(make_column(group, "Cumulative gain", percent, &GainsRow::cumulative_gain));
            }
        }
        return table;
    }

    [[nodiscard]] ReportTable make_psi_table() const {
        using enum CellFormat;
        if (groups_.size() == 1) {
            return {};
        }
        ReportTable table = make_table("psi", "Population stability", "The terms whose sum is each sample's PSI.");
        for (const Group& group : groups_) {
            table.columns.push_back(make_column(group, "% of rows", percent, &GainsRow::share));
            if (&group != groups_.data()) {
                table.columns.push_back(make_column(group, "PSI", four_decimals, &GainsRow::psi));
            }
        }
        return table;
    }

private:
    struct Group {
        std::string name;
        const Evaluation* evaluation;
        bool has_target;
        std::vector<const GainsRow*> rows;  ///< By leaf or rule number.
    };

    void add_group(std::string name, const Evaluation& evaluation, bool has_target) {
        static const GainsRow empty_row;
        std::vector<const GainsRow*> rows(is_listed_.size(), &empty_row);
        for (const GainsRow& row : evaluation.gains) {
            rows[row.number] = &row;
            if (!is_listed_[row.number]) {
                is_listed_[row.number] = true;
                numbers_.push_back(row.number);
            }
        }
        groups_.push_back({std::move(name), &evaluation, has_target, std::move(rows)});
    }

    [[nodiscard]] ReportTable make_table(std::string id, std::string_view subject, std::string caption) const {
        return {
            .id = std::move(id),
            .title = format_text("{} by {}", subject, is_tree_ ? "leaf" : "rule"),
            .caption = std::move(caption),
            .columns = {make_report_column(is_tree_ ? "Leaf" : "Rule", CellFormat::node, numbers_, std::identity())}};
    }

    template <class GetValue>
    [[nodiscard]] ReportColumn make_column(const Group& group, std::string title, CellFormat format,
                                           const GetValue& get_value) const {
        return make_report_column(
            std::move(title), format, numbers_,
            [&](std::int32_t number) -> double { return std::invoke(get_value, *group.rows[number]); }, group.name);
    }

    const Model& model_;
    const Validation& validation_;
    bool is_tree_ = std::holds_alternative<Tree>(model_.members.front());
    std::vector<bool> is_listed_ = std::vector<bool>(validation_.training.outputs.size());
    std::vector<std::int32_t> numbers_;  ///< The leaves or rules that have rows in training or in some sample.
    std::vector<Group> groups_;          ///< The training statistics come first.
};

}  // namespace

ReportSection make_leaves_section(const Model& model, const Validation& validation, std::size_t max_levels) {
    const LeafTableBuilder builder(model, validation);
    ReportSection section{.title = std::holds_alternative<Tree>(model.members.front()) ? "Leaves" : "Rules"};
    if (model.members.size() > 1) {
        section.paragraphs.emplace_back("These tables and the PSI cover only the first member of the ensemble.");
    }
    section.tables.push_back(builder.make_rates_table(max_levels));
    section.tables.push_back(builder.make_gains_table());
    section.tables.push_back(builder.make_psi_table());
    return section;
}

}  // namespace clearwood
