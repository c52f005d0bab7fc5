#include "learn/identifiers.hpp"

#include "core/format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "data/cell_hash.hpp"
#include "data/column_names.hpp"
#include "data/column_totals.hpp"
#include "data/row_sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

namespace clearwood {
namespace {

constexpr double min_identifier_count = 10;
constexpr double min_entity_count = 30;
/// With more rows per value, a column such as `store_id` is a useful category, unless it identifies people.
constexpr double max_rows_per_identifier = 10;
/// A larger table is tested on a sample of the distinct values, which bounds the sorting and the all-reduce.
constexpr std::size_t max_unsampled_row_count = 65'536;

/// A column that identifies rows, or entities that have several rows each.
struct IdentifierColumn {
    Column column;
    double distinct_count;
    bool has_repeats;  ///< If false, it identifies rows.
};

/// Returns the number of distinct `hashes` over all shards.
double count_distinct_hashes(std::span<const std::uint64_t> hashes, const Communicator& communicator) {
    std::vector<double> keys(hashes.size());
    std::ranges::transform(hashes, keys.begin(), truncate_hash);
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    return static_cast<double>(communicator.all_reduce(Communicator::ReduceOp::set_union, std::move(keys)).size());
}

/// Combines each of `hashes` with the cells of its row. Other identifiers are skipped, because a table is often
/// renumbered after its rows are copied.
void combine_row_hashes(const Table& table, std::span<const std::uint32_t> rows, std::span<std::uint64_t> hashes) {
    for (const Column& column : table.columns()) {
        if (!is_identifier_name(column.field().name)) {
            std::ranges::transform(rows, hashes, hashes.begin(), [&](std::uint32_t row, std::uint64_t hash) {
                return combine_hash(hash, column[row]);
            });
        }
    }
}

/// Returns true if a column starts near 0 and has a long tail, as counts do. Serial numbers fill their range evenly.
bool has_count_distribution(const ColumnTotals& totals, double distinct_count) {
    return totals.min < distinct_count && 4 * totals.sum < totals.max * totals.count;
}

/// Returns true if most values of `column` exceed the previous one by 1, as the row numbers of concatenated tables do.
bool has_consecutive_values(const Column& column, const RowSampler& sampler) {
    const std::vector<double> values = sampler.gather_values({&column, 1}, sampler.select_runs(16, 256))[0];
    return 2 * std::ranges::count(std::views::pairwise_transform(values, std::minus{}), -1) > std::ssize(values);
}

std::optional<IdentifierColumn> detect_identifier(const Column& column, const Table& table, const Dataset& dataset,
                                                  double total_row_count, const Communicator& communicator) {
    const Field& field = column.field();
    const bool is_categorical = field.kind == Kind::categorical;
    const bool has_identifier_name = (is_categorical || field.kind == Kind::numeric) && is_identifier_name(field.name);
    const double max_rows_per_value = !has_identifier_name                    ? 2
                                      : is_person_identifier_name(field.name) ? total_row_count
                                                                              : max_rows_per_identifier;
    const double min_distinct_count = std::max(min_identifier_count, std::floor(total_row_count / max_rows_per_value));
    if (is_categorical ? static_cast<double>(field.levels.size()) < min_distinct_count : !has_identifier_name) {
        return std::nullopt;
    }

    // Sampling by hash selects all rows of a value or none, on any shard.
    const std::uint64_t sampling_period =
        std::bit_ceil(static_cast<std::size_t>(total_row_count) / max_unsampled_row_count + 1);
    std::vector<std::uint32_t> sampled_rows;
    std::vector<std::uint64_t> hashes;
    double value_count = 0;
    double non_integer_count = 0;
    for (const Sample& sample : dataset.samples) {
        const double value = column[sample.row];
        if (std::isnan(value)) {
            continue;
        }
        value_count += dataset.weighting.are_counts && is_categorical ? sample.weight : 1;
        non_integer_count += value == std::floor(value) ? 0 : 1;
        if (const std::uint64_t hash = combine_hash(0, value); (hash & (sampling_period - 1)) == 0) {
            sampled_rows.push_back(sample.row);
            hashes.push_back(hash);
        }
    }
    const std::vector<double> global_counts =
        communicator.all_reduce(Communicator::ReduceOp::sum, {value_count, non_integer_count});
    if (global_counts[1] > 0) {
        return std::nullopt;
    }
    const auto estimate_distinct_count = [&] {
        return count_distinct_hashes(hashes, communicator) * static_cast<double>(sampling_period);
    };
    const double distinct_count = estimate_distinct_count();
    if (distinct_count < min_distinct_count || global_counts[0] > max_rows_per_value * distinct_count) {
        return std::nullopt;
    }
    const auto has_duplicates = [&](double row_count) { return 20 * distinct_count < 19 * row_count; };
    bool has_repeats = has_duplicates(global_counts[0]);
    if (has_repeats && has_identifier_name) {  // Copies of whole rows are no repeats.
        combine_row_hashes(table, sampled_rows, hashes);
        has_repeats = has_duplicates(estimate_distinct_count());
    }
    if (has_repeats &&
        (!has_identifier_name || distinct_count < min_entity_count || is_period_name(field.name) ||
         (is_ambiguous_row_name(field.name) && !has_consecutive_values(column, {dataset.samples, communicator})) ||
         (!is_categorical && is_count_name(field.name) &&
          has_count_distribution(reduce_column(column, dataset.samples, communicator), distinct_count)))) {
        return std::nullopt;
    }
    return IdentifierColumn{column, distinct_count, has_repeats};
}

}  // namespace

std::optional<Column> drop_identifier_columns(Dataset& dataset, const Table& table, const Options& options,
                                              double total_row_count, Notes& notes, const Communicator& communicator) {
    std::vector<IdentifierColumn> entities;
    const std::vector<Column> inputs = std::exchange(dataset.inputs, {});
    for (auto next_input = inputs.begin(); const Column& column : table.columns()) {
        const std::string& name = column.field().name;
        const bool is_input = next_input != inputs.end() && next_input->field().name == name;
        next_input += is_input ? 1 : 0;
        const bool is_tested = is_input ? !options.keep_ids && options.features.empty()
                                        : name != dataset.schema.target.name && name != dataset.schema.weight_column &&
                                              is_identifier_name(name);
        const std::optional<IdentifierColumn> identifier =
            is_tested ? detect_identifier(column, table, dataset, total_row_count, communicator) : std::nullopt;
        if (identifier && identifier->has_repeats) {
            entities.push_back(*identifier);
        }
        if (is_input && !identifier) {
            dataset.inputs.push_back(column);
        } else if (is_input) {
            notes.emplace_back(NoteCode::identifier_dropped, Severity::warning,
                               format_text("Dropped column {}: it looks like an identifier, {}, and would cause "
                                           "overfitting. Set {} to keep it.",
                                           quote_string(name),
                                           identifier->has_repeats ? "with several rows for each of many values"
                                                                   : "with a distinct value in nearly every row",
                                           format_option("keep_ids")));
        }
    }
    if (entities.empty()) {
        return std::nullopt;
    }
    // The coarsest identifier usually contains the others, as a customer does orders.
    return std::ranges::min(entities, {},
                            [](const IdentifierColumn& entity) {
                                return std::pair(!is_person_identifier_name(entity.column.field().name),
                                                 entity.distinct_count);
                            })
        .column;
}

}  // namespace clearwood
