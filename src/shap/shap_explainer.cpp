#include "core/borrowed_pointer.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "data/missing_codes.hpp"
#include "shap/reason_codes.hpp"
#include "shap/shap_table.hpp"

#include <clearwood/shap.hpp>

namespace clearwood {

struct ShapExplainer::Impl {
    Predictor predictor;
    ShapTree tree;
    std::vector<std::string> columns;
    std::vector<std::size_t> column_by_slot;  ///< Indices in `columns`.

    explicit Impl(const Predictor& source)
        : predictor(source), tree(source.model()), columns(source.model().schema.feature_names) {
        const std::vector<Field>& inputs = source.model().schema.inputs;
        if (columns.empty()) {
            std::ranges::transform(inputs, std::back_inserter(columns), &Field::name);
        }
        const NameIndex name_index(columns);
        for (const std::int32_t column : tree.columns) {
            column_by_slot.push_back(name_index.at(inputs[column].name));
        }
    }

    [[nodiscard]] std::size_t get_row_size() const { return columns.size() * tree.expected_value.size(); }

    void check_size(std::span<const double> values, std::size_t row_count) const {
        if (values.size() != row_count * get_row_size()) {
            throw_usage_error("values has size {}, expected {} ({} rows × {} columns × {} outputs)", values.size(),
                              row_count * get_row_size(), row_count, columns.size(), tree.expected_value.size());
        }
    }

    void write_row(const ShapRow& row, std::span<double> values) const {
        const std::size_t output_count = tree.expected_value.size();
        std::ranges::fill(values, 0);
        for (std::size_t slot = 0; slot < column_by_slot.size(); ++slot) {
            for (std::size_t output = 0; output < output_count; ++output) {
                values[column_by_slot[slot] * output_count + output] = row.get_value(slot, output);
            }
        }
    }
};

ShapExplainer::ShapExplainer(const Predictor& predictor) : impl_(std::make_shared<const Impl>(predictor)) {}

const std::vector<std::string>& ShapExplainer::columns() const {
    return impl_->columns;
}

const std::vector<double>& ShapExplainer::expected_value() const {
    return impl_->tree.expected_value;
}

std::vector<UnseenLevelCount> ShapExplainer::compute_values(const Table& table, std::span<double> values,
                                                            std::optional<int> n_jobs, const Monitor& monitor) const {
    impl_->check_size(values, table.rows());
    const ShapTable shap_table(impl_->tree, table);
    const std::size_t row_size = impl_->get_row_size();
    shap_table.visit_rows(n_jobs, monitor, [&](std::size_t index, const ShapRow& row) {
        impl_->write_row(row, values.subspan(index * row_size, row_size));
    });
    return shap_table.get_unseen_counts();
}

void ShapExplainer::compute_row_values(std::span<const double> row, std::span<double> values) const {
    const ShapTree& tree = impl_->tree;
    const std::vector<Field>& inputs = tree.model->schema.inputs;
    if (row.size() != inputs.size()) {
        throw_usage_error("row has {} values, expected {} (one per model input)", row.size(), inputs.size());
    }
    impl_->check_size(values, 1);
    std::vector<double> block(tree.columns.size() * shap_block_rows);
    for (std::size_t slot = 0; const std::int32_t column : tree.columns) {
        const bool is_code = !inputs[column].has_levels() && is_missing_code(row[column], inputs[column].missing_codes);
        block[slot++ * shap_block_rows] = is_code ? blank : row[column];
    }
    std::vector<double> contributions(block.size() * tree.channel_count);
    compute_shap_block(tree, block.data(), 1, contributions);
    impl_->write_row({tree, contributions.data()}, values);
}

ReasonCodes ShapExplainer::find_reason_codes(const Table& table, const ReasonOptions& options,
                                             const Monitor& monitor) const {
    return rank_reason_codes(impl_->tree, impl_->predictor, table, options, monitor);
}

ShapValues shap_values(const Model& model, const Table& table, std::optional<int> n_jobs) {
    const ShapExplainer explainer{Predictor(make_borrowed_pointer(model))};
    ShapValues result{.columns = explainer.columns(), .expected_value = explainer.expected_value()};
    result.values.resize(table.rows() * result.columns.size() * result.expected_value.size());
    result.unseen = explainer.compute_values(table, result.values, n_jobs);
    return result;
}

}  // namespace clearwood
