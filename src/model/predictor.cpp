#include "core/borrowed_pointer.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/uninitialized_vector.hpp"
#include "data/missing_codes.hpp"
#include "model/align.hpp"
#include "model/leaf_prediction.hpp"
#include "model/rule_predictor.hpp"
#include "model/tree_predictor.hpp"

#include <clearwood/describe.hpp>
#include <clearwood/predict.hpp>

#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

PredictionBuffers slice_buffers(const PredictionBuffers& out, std::size_t begin, std::size_t row_count,
                                std::size_t class_count) {
    const auto slice_rows = [&](auto span, std::size_t width) {
        return span.empty() ? span : span.subspan(begin * width, row_count * width);
    };
    return {slice_rows(out.labels, 1), slice_rows(out.probabilities, class_count), slice_rows(out.numbers, 1),
            slice_rows(out.leaves, 1)};
}

void check_buffer_sizes(const PredictionBuffers& out, std::size_t row_count, const Schema& schema) {
    const auto check_size = [](std::string_view name, std::size_t size, std::size_t expected_size) {
        if (size != 0 && size != expected_size) {
            throw_usage_error("PredictionBuffers::{} has size {}, expected {}; resize it or leave it empty", name, size,
                              expected_size);
        }
    };
    check_size("labels", out.labels.size(), schema.classifies() ? row_count : 0);
    check_size("probabilities", out.probabilities.size(), row_count * schema.classes());
    check_size("numbers", out.numbers.size(), schema.classifies() ? 0 : row_count);
    check_size("leaves", out.leaves.size(), row_count);
}

/// Returns `row_count` contiguous doubles starting at row `begin`. Copies them to `buffer` unless they are already
/// stored that way.
template <class T>
const double* read_as_doubles(const StridedView<T>& values, std::size_t begin, std::size_t row_count, double* buffer) {
    if constexpr (std::is_same_v<T, double>) {
        if (values.stride == 1) {
            return values.data + begin;
        }
    }
#pragma GCC unroll 4
    for (std::size_t row = 0; row < row_count; ++row) {
        buffer[row] = values[begin + row];
    }
    return buffer;
}

/// Returns the stride of `columns` if all of them store `T` with the same one, as the columns of a matrix do. Trees
/// then read them without a copy. Otherwise returns 0.
template <class T>
std::uint32_t find_common_stride(std::span<const Column> columns) {
    const auto get_stride = [](const Column& column) {
        const auto* view = std::get_if<StridedView<T>>(&column.values());
        return view != nullptr && view->stride > 0 && view->stride < (1 << 20)
                   ? static_cast<std::uint32_t>(view->stride)
                   : 0;
    };
    return columns.empty() || std::ranges::adjacent_find(columns, std::not_equal_to{}, get_stride) != columns.end()
               ? 0
               : get_stride(columns[0]);
}

/// Returns the memory of rows [`begin`, `end`) of `column` if it belongs to a row-major matrix of short rows.
std::span<const std::byte> get_row_major_bytes(const Column& column, std::size_t begin, std::size_t end) {
    return std::visit(
        [&](const auto& values) {
            return values.stride > 1 && values.stride <= 64 && begin < end
                       ? std::as_bytes(std::span(&values.stored(begin), &values.stored(end - 1)))
                       : std::span<const std::byte>();
        },
        column.values());
}

}  // namespace

struct Predictor::Impl {
    std::shared_ptr<const Model> model;
    std::vector<std::size_t> used_column_indices;
    std::vector<std::variant<TreePredictor, RulePredictor>> members;

    explicit Impl(std::shared_ptr<const Model> source) : model(std::move(source)) {
        if (model->members.empty()) {
            throw_usage_error("the model has no members; train or load a model first");
        }
        const std::vector<bool> is_used = used_columns(*model);
        for (std::size_t column = 0; column < is_used.size(); ++column) {
            if (is_used[column]) {
                used_column_indices.push_back(column);
            }
        }
        for (const Member& member : model->members) {
            if (const auto* tree = std::get_if<Tree>(&member)) {
                members.emplace_back(TreePredictor(*tree, *model));
            } else {
                members.emplace_back(RulePredictor(std::get<RuleSet>(member), *model));
            }
        }
    }

    void predict_member(std::size_t member_index, const RowBlock& block, const PredictionBuffers& out) const {
        std::visit([&](const auto& predictor) { predictor.predict(block, out); }, members[member_index]);
    }

    void predict_average(const RowBlock& block, const PredictionBuffers& out) const {
        std::array<double, RowBlock::max_rows> member_predictions;
        std::ranges::fill(out.numbers, 0);
        for (std::size_t member_index = 0; member_index < members.size(); ++member_index) {
            predict_member(member_index, block, {.numbers = std::span(member_predictions).first(block.row_count)});
            std::transform(out.numbers.begin(), out.numbers.end(), member_predictions.begin(), out.numbers.begin(),
                           std::plus{});
        }
        std::ranges::for_each(out.numbers, [&](double& sum) { sum /= static_cast<double>(members.size()); });
    }

    void predict_by_vote(const RowBlock& block, const PredictionBuffers& out) const {
        const std::size_t class_count = model->schema.classes();
        std::array<std::int32_t, RowBlock::max_rows> labels;
        thread_local std::vector<double> probabilities;
        thread_local std::vector<double> votes;
        probabilities.resize(block.row_count * class_count);
        votes.assign(block.row_count * class_count, 0);
        for (std::size_t member_index = 0; member_index < members.size(); ++member_index) {
            predict_member(member_index, block,
                           {.labels = std::span(labels).first(block.row_count), .probabilities = probabilities});
            if (has_soft_voting(*model)) {
                std::ranges::transform(votes, probabilities, votes.begin(), std::plus{});
                continue;
            }
            for (std::size_t row = 0; row < block.row_count; ++row) {
                const std::size_t index = row * class_count + labels[row];
                votes[index] += std::max(probabilities[index], min_vote);
            }
        }
        for (std::size_t row = 0; row < block.row_count; ++row) {
            const std::span row_votes = std::span(votes).subspan(row * class_count, class_count);
            const double total = std::accumulate(row_votes.begin(), row_votes.end(), 0.0);
            std::ranges::for_each(row_votes, [&](double& vote) { vote /= total; });
            if (!out.labels.empty()) {
                out.labels[row] = choose_label(row_votes, *model);
            }
        }
        std::copy_n(votes.begin(), out.probabilities.size(), out.probabilities.begin());
    }

    void predict(const RowBlock& block, const PredictionBuffers& out) const {
        if (members.size() == 1) {
            predict_member(0, block, out);
            return;
        }
        if (!out.leaves.empty()) {
            predict_member(0, block, {.leaves = out.leaves});
        }
        if (model->schema.classifies()) {
            predict_by_vote(block, out);
        } else {
            predict_average(block, out);
        }
    }

    /// Predicts rows [`begin`, `end`). `columns[i]` is the aligned input `used_column_indices[i]`.
    void predict(const std::vector<Column>& columns, std::size_t begin, std::size_t end,
                 const PredictionBuffers& out) const {
        const bool has_only_trees = std::ranges::all_of(
            members, [](const auto& member) { return std::holds_alternative<TreePredictor>(member); });
        const std::uint32_t float_stride = has_only_trees ? find_common_stride<float>(columns) : 0;
        const std::uint32_t row_stride =
            has_only_trees && float_stride == 0 ? find_common_stride<double>(columns) : float_stride;
        // One cache line of padding prevents the values of a row from all mapping to the same cache set.
        const std::size_t buffer_stride = row_stride > 0 ? 0 : std::min(RowBlock::max_rows, end - begin) + 8;
        UninitializedVector<double> buffer(columns.size() * buffer_stride);
        std::vector<const double*> double_columns(model->schema.inputs.size());
        std::vector<const float*> float_columns(float_stride > 0 ? double_columns.size() : 0);
        for (; begin < end; begin += RowBlock::max_rows) {
            const std::size_t row_count = std::min(RowBlock::max_rows, end - begin);
            for (const auto [slot, column] : std::views::enumerate(used_column_indices)) {
                const Column::Values& values = columns[slot].values();
                if (float_stride > 0) {
                    float_columns[column] = &std::get<StridedView<float>>(values).stored(begin);
                } else if (row_stride > 0) {
                    double_columns[column] = &std::get<StridedView<double>>(values).stored(begin);
                } else {
                    double_columns[column] = std::visit(
                        [&](const auto& view) {
                            return read_as_doubles(view, begin, row_count, &buffer[slot * buffer_stride]);
                        },
                        values);
                }
            }
            const auto next_input = columns.empty()
                                        ? std::span<const std::byte>()
                                        : get_row_major_bytes(columns[0], begin + row_count,
                                                              std::min(begin + 2 * row_count, columns[0].size()));
            predict({double_columns.data(), row_count, std::max(row_stride, 1U),
                     float_stride > 0 ? float_columns.data() : nullptr, next_input},
                    slice_buffers(out, begin, row_count, model->schema.classes()));
        }
    }
};

Predictor::Predictor(Model model) : Predictor(std::make_shared<const Model>(std::move(model))) {}

Predictor::Predictor(std::shared_ptr<const Model> model) : impl_(std::make_shared<const Impl>(std::move(model))) {}

const Model& Predictor::model() const {
    return *impl_->model;
}

std::vector<UnseenLevelCount> Predictor::predict(const Table& table, const PredictionBuffers& out,
                                                 std::optional<int> n_jobs) const {
    check_buffer_sizes(out, table.rows(), model().schema);
    std::vector<UnseenLevelCount> unseen_counts;
    std::vector<Column> columns;
    for (const std::size_t column : impl_->used_column_indices) {
        const Field& field = model().schema.inputs[column];
        columns.push_back(align_to_schema(table.column(field.name), field, &unseen_counts));
    }
    const std::size_t rows_per_task =
        RowBlock::max_rows * std::clamp<std::size_t>(table.rows() / RowBlock::max_rows / 16, 4, 16);
    const ThreadLimit thread_limit(n_jobs);
    parallel_for_blocks(table.rows(), rows_per_task,
                        [&](std::size_t begin, std::size_t end) { impl_->predict(columns, begin, end, out); });
    return unseen_counts;
}

Predictions Predictor::predict(const Table& table, std::optional<int> n_jobs) const {
    const Schema& schema = model().schema;
    Predictions predictions;
    predictions.labels.resize(schema.classifies() ? table.rows() : 0);
    predictions.probabilities.resize(table.rows() * schema.classes());
    predictions.numbers.resize(schema.classifies() ? 0 : table.rows());
    predictions.leaves.resize(table.rows());
    predictions.unseen = predict(
        table, {predictions.labels, predictions.probabilities, predictions.numbers, predictions.leaves}, n_jobs);
    return predictions;
}

void Predictor::predict_row(std::span<const double> row, const PredictionBuffers& out) const {
    const Schema& schema = model().schema;
    if (row.size() != schema.inputs.size()) {
        throw_usage_error("row has {} values, expected {} (one per model input)", row.size(), schema.inputs.size());
    }
    check_buffer_sizes(out, 1, schema);
    thread_local std::vector<const double*> column_pointers;
    column_pointers.resize(row.size());
    for (const std::size_t column : impl_->used_column_indices) {
        const Field& field = schema.inputs[column];
        const bool is_code = !field.missing_codes.strings.empty() && !field.has_levels() &&
                             is_missing_code(row[column], field.missing_codes);
        column_pointers[column] = is_code ? &blank : &row[column];
    }
    impl_->predict({column_pointers.data(), 1}, out);
}

Predictions predict(const Model& model, const Table& table, std::optional<int> n_jobs) {
    return Predictor(make_borrowed_pointer(model)).predict(table, n_jobs);
}

}  // namespace clearwood
