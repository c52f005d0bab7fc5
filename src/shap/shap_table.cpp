#include "shap/shap_table.hpp"

#include "core/parallel.hpp"
#include "core/progress.hpp"
#include "model/align.hpp"

namespace clearwood {

ShapTable::ShapTable(const ShapTree& tree, const Table& table) : tree_(tree), row_count_(table.rows()) {
    for (const std::int32_t column : tree.columns) {
        const Field& field = tree.model->schema.inputs[column];
        columns_.push_back(align_to_schema(table.column(field.name), field, &unseen_counts_));
    }
}

void ShapTable::visit_rows(std::optional<int> n_jobs, const Monitor& monitor,
                           FunctionRef<void(std::size_t, const ShapRow&)> visit) const {
    ProgressTracker progress(monitor, static_cast<double>(row_count_));
    const auto visit_range = [&](std::size_t begin, std::size_t end) {
        std::vector<double> values(columns_.size() * shap_block_rows);
        std::vector<double> contributions(values.size() * tree_.channel_count);
        for (std::size_t first_row = begin; first_row < end; first_row += shap_block_rows) {
            const std::size_t row_count = std::min(shap_block_rows, end - first_row);
            for (std::size_t slot = 0; slot < columns_.size(); ++slot) {
                std::visit(
                    [&](const auto& column) {
                        for (std::size_t row = 0; row < row_count; ++row) {
                            values[slot * shap_block_rows + row] = column[first_row + row];
                        }
                    },
                    columns_[slot].values());
            }
            compute_shap_block(tree_, values.data(), row_count, contributions);
            for (std::size_t row = 0; row < row_count; ++row) {
                visit(first_row + row, {tree_, contributions.empty() ? nullptr : &contributions[row]});
            }
        }
        progress.advance(static_cast<double>(end - begin));
    };
    constexpr std::size_t steps_per_task = 16'384;  // About a millisecond.
    const std::size_t rows_per_task = shap_block_rows * ceil_div(steps_per_task, tree_.steps.size() + 64);
    const ThreadLimit thread_limit(n_jobs);
    parallel_for_blocks(row_count_, rows_per_task, visit_range);
}

}  // namespace clearwood
