#include "search/search_table.hpp"

#include "binning/argsort.hpp"
#include "binning/bin_mapper.hpp"
#include "core/parallel.hpp"
#include "grow/tree_grower.hpp"
#include "search/random_splitter.hpp"
#include "split/threshold.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

namespace clearwood {
namespace {

constexpr std::size_t quantile_count = 64;
/// In the quantiles a value has at most this fraction of the weight, so that a frequent one, like 0 in a sparse column,
/// does not use up the bins.
constexpr double max_value_fraction = 0.005;
constexpr std::size_t max_quantile_sample_size = 4096;
constexpr std::size_t max_greedy_cut_count = 128;
/// The greedy tree splits no node with a smaller fraction of the weight.
constexpr double min_greedy_node_fraction = 0.01;
constexpr int max_greedy_depth = 12;
/// Every subset is a candidate up to this many levels.
constexpr std::size_t max_subset_layout_levels = 6;
constexpr std::size_t max_level_codes = 256;

struct QuantileCuts {
    std::vector<double> cuts;
    bool separates_all_values = true;  ///< Of those that were sampled.
};

/// Returns at most `max_quantile_sample_size` of `samples`, evenly spaced.
Samples select_quantile_samples(std::span<const Sample> samples) {
    if (samples.size() <= max_quantile_sample_size) {
        return {samples.begin(), samples.end()};
    }
    Samples selected = sample_rows_evenly(samples.size(), max_quantile_sample_size);
    std::ranges::transform(selected, selected.begin(), [&](const Sample& index) { return samples[index.row]; });
    return selected;
}

QuantileCuts compute_quantile_cuts(const Column& column, std::span<const Sample> samples) {
    ArgSorter sorter;
    sorter.sort(column, samples);
    const std::size_t count = sorter.non_missing_count();
    QuantileCuts result;
    if (count == 0) {
        return result;
    }
    std::vector<std::pair<double, double>> cumulative_weights;  // For each distinct value.
    const double max_value_weight =
        max_value_fraction * std::ranges::fold_left(std::views::transform(samples, &Sample::weight), 0.0, std::plus());
    double total_weight = 0;
    double value_weight = 0;
    for (std::size_t rank = 0; rank < count; ++rank) {
        value_weight += samples[sorter[rank]].weight;
        if (rank + 1 == count || sorter.get_value(rank + 1) != sorter.get_value(rank)) {
            total_weight += std::min(std::exchange(value_weight, 0), max_value_weight);
            cumulative_weights.emplace_back(sorter.get_value(rank), total_weight);
        }
    }
    result.separates_all_values = cumulative_weights.size() <= quantile_count;
    // The first and the last cut give a bin to the values outside the range of the sample.
    result.cuts.push_back(std::nextafter(sorter.get_value(0), -infinity));
    for (double previous_quantile = 0; const auto& [value, weight] : cumulative_weights) {
        const double quantile = std::floor(weight / total_weight * quantile_count);
        if (std::exchange(previous_quantile, quantile) < quantile || result.separates_all_values) {
            result.cuts.push_back(value);
        }
    }
    return result;
}

/// Quantiles alone miss the sharp thresholds of a target, and those in the tails of a column.
void add_greedy_cuts(std::span<QuantileCuts> cuts_by_column, const SearchInput& input, const Monitor& monitor) {
    GrowthParams params = input.params;
    params.max_depth = max_greedy_depth;
    params.min_split_weight = min_greedy_node_fraction * input.root.statistics.get_weight();
    const Monitor cancellation_monitor{.cancelled = monitor.cancelled};
    ProgressTracker progress(cancellation_monitor, 1);
    std::vector<Split> splits =
        grow_tree(input.root, input.backend, RandomSplitter(std::move(params), std::nullopt), progress).tree.splits;
    std::erase_if(splits, [](const Split& split) { return split.test.cuts.empty(); });
    std::ranges::sort(splits, {}, [](const Split& split) {
        return std::tuple(-split.gain, split.test.column, split.test.cuts.front());
    });
    for (const Split& split : std::views::take(splits, max_greedy_cut_count)) {
        cuts_by_column[split.test.column].cuts.push_back(split.test.cuts.front());
    }
}

SearchColumn encode_ordered_column(const Column& source, std::span<const Sample> samples, std::vector<double> cuts) {
    constexpr std::size_t missing_bin = 255;
    std::ranges::sort(cuts);
    cuts.resize(std::bit_ceil(cuts.size() + 1), infinity);
    std::array<double, missing_bin + 1> min_values;
    std::array<double, missing_bin + 1> max_values;
    min_values.fill(infinity);
    max_values.fill(-infinity);
    SearchColumn column{.codes = std::vector<std::uint8_t>(samples.size())};
    bool has_missing_values = false;
    std::visit(
        [&, codes = column.codes.data(), edges = std::span<const double>(cuts)](const auto values) {
            for (std::size_t index = 0; index < samples.size(); ++index) {
                const double value = values[samples[index].row];
                std::size_t bin = 0;
                for (std::size_t step = edges.size() / 2; step > 0; step /= 2) {
                    bin += step * static_cast<std::size_t>(edges[bin + step - 1] < value);
                }
                bin |= missing_bin * static_cast<std::size_t>(std::isnan(value));
                has_missing_values |= bin == missing_bin;
                min_values[bin] = std::min(min_values[bin], value);
                max_values[bin] = std::max(max_values[bin], value);
                codes[index] = static_cast<std::uint8_t>(bin);
            }
        },
        source.values());

    std::array<std::uint8_t, missing_bin + 1> code_by_bin{};
    for (std::size_t bin = 0; bin <= missing_bin; ++bin) {
        code_by_bin[bin] = static_cast<std::uint8_t>(column.min_values.size());
        if (min_values[bin] <= max_values[bin]) {
            column.min_values.push_back(min_values[bin]);
            column.max_values.push_back(max_values[bin]);
        }
    }
    std::ranges::transform(column.codes, column.codes.begin(), [&](std::uint8_t bin) { return code_by_bin[bin]; });
    column.bin_count = column.slot_count = column.min_values.size();
    if (has_missing_values) {
        column.missing_code = code_by_bin[missing_bin];
        column.slot_count = std::max(2 * column.bin_count, 1UZ);
    }
    return column;
}

/// The rarest levels of a column with more than `max_level_codes` share the last code.
SearchColumn encode_categorical_column(const Column& source, std::span<const Sample> samples) {
    const auto levels = std::get<StridedView<std::int32_t>>(source.values());
    const auto get_category = [&](const Sample& sample) { return std::max(levels.stored(sample.row) + 1, 0); };
    std::vector<double> counts(source.field().levels.size() + 1);
    for (const Sample& sample : samples) {
        counts[get_category(sample)] += sample.weight;
    }
    std::vector<std::size_t> categories;
    for (std::size_t category = 0; category < counts.size(); ++category) {
        if (counts[category] > 0) {
            categories.push_back(category);
        }
    }
    // The missing value comes first, so that it never shares a code.
    std::ranges::stable_sort(categories, std::greater(),
                             [&](std::size_t category) { return category == 0 ? infinity : counts[category]; });

    const bool has_few_levels = categories.size() <= max_subset_layout_levels;
    SearchColumn column{.layout = has_few_levels ? SearchColumn::Layout::subsets : SearchColumn::Layout::levels,
                        .bin_count = std::min(categories.size(), max_level_codes)};
    column.slot_count = has_few_levels ? 1UZ << (column.bin_count - 1) : column.bin_count;
    std::vector<std::uint8_t> code_by_category(counts.size());
    for (std::size_t rank = 0; rank < categories.size(); ++rank) {
        code_by_category[categories[rank]] = static_cast<std::uint8_t>(
            has_few_levels ? (1UZ << rank) % column.slot_count : std::min(rank, max_level_codes - 1));
    }
    if (counts[0] > 0) {
        column.missing_code = code_by_category[0];
    }
    column.codes.resize(samples.size());
    std::ranges::transform(samples, column.codes.begin(),
                           [&](const Sample& sample) { return code_by_category[get_category(sample)]; });
    return column;
}

}  // namespace

CodeSet SearchColumn::get_left_codes(std::size_t slot) const {
    CodeSet left_codes;
    if (layout == Layout::subsets) {
        for (std::size_t bit = 1; bit <= slot; bit *= 2) {
            left_codes[bit] = (slot & bit) != 0;
        }
        return left_codes;
    }
    const bool includes_missing = slot > bin_count;
    left_codes = ~left_codes >> (left_codes.size() - 1 - (includes_missing ? slot - bin_count - 1 : slot));
    left_codes[bin_count] = includes_missing;
    return left_codes;
}

std::uint64_t CodeSplit::hash_branch(std::size_t branch) const {
    return mix_bits(std::hash<CodeSet>()(left_codes) + mix_bits(2 * std::uint64_t{column} + branch + 1));
}

SearchTable::SearchTable(const SearchInput& input, const Monitor& monitor)
    : input_(input), columns_(input.get_column_count()) {
    const Dataset& dataset = input.get_dataset();
    const std::span<const Sample> samples = input.root.row_set->samples;
    const Samples quantile_samples = select_quantile_samples(samples);
    const auto is_ordered = [&](std::size_t column) { return dataset.schema.inputs[column].kind != Kind::categorical; };
    std::vector<QuantileCuts> cuts(columns_.size());
    parallel_for(columns_.size(), [&](std::size_t column) {
        if (is_ordered(column)) {
            cuts[column] = compute_quantile_cuts(dataset.inputs[column], quantile_samples);
        }
    });
    if (!std::ranges::all_of(cuts, &QuantileCuts::separates_all_values)) {
        add_greedy_cuts(cuts, input, monitor);
    }
    parallel_for(columns_.size(), [&](std::size_t column) {
        columns_[column] = is_ordered(column)
                               ? encode_ordered_column(dataset.inputs[column], samples, std::move(cuts[column].cuts))
                               : encode_categorical_column(dataset.inputs[column], samples);
    });
    for (SearchColumn& column : columns_) {
        column.first_slot = slot_count_;
        if (!column.is_constant()) {
            row_code_offsets_.push_back(static_cast<std::uint32_t>(column.first_slot));
        }
        slot_count_ += column.slot_count = 4 * ceil_div(column.slot_count, 4);
    }
    transpose_codes(0);
}

void SearchTable::append_rows(std::span<const std::vector<std::uint32_t>> source_rows) {
    for (auto&& [column, sources] : std::views::zip(columns_, source_rows)) {
        for (const std::uint32_t source : sources) {
            column.codes.push_back(column.codes[source]);
        }
    }
    transpose_codes(input_.samples.size());
}

void SearchTable::transpose_codes(std::size_t first_row) {
    const std::size_t stride = row_code_offsets_.size();
    const std::size_t row_count = columns_.empty() ? first_row : columns_.front().codes.size();
    row_major_codes_.resize(row_count * stride);
    parallel_for_blocks(row_count - first_row, 1024, [&](std::size_t begin, std::size_t end) {
        std::uint8_t* cell = row_major_codes_.data() + (first_row + begin) * stride;
        for (const SearchColumn& column : std::views::filter(columns_, std::not_fn(&SearchColumn::is_constant))) {
            for (std::size_t offset = 0;
                 const std::uint8_t code : std::span(column.codes).subspan(first_row + begin, end - begin)) {
                cell[stride * offset++] = code;
            }
            ++cell;
        }
    });
}

std::size_t SearchTable::partition_rows(const CodeSplit& split, std::span<std::uint32_t> rows,
                                        UninitializedVector<std::uint32_t>& scratch) const {
    const SearchColumn& column = columns_[split.column];
    std::array<std::uint8_t, 256> is_left;
    for (std::size_t code = 0; code < std::min(column.slot_count, is_left.size()); ++code) {
        is_left[code] = split.left_codes[code] ? 1 : 0;
    }
    scratch.resize(std::max(scratch.size(), rows.size()));
    const std::uint8_t* codes = column.codes.data();
    std::uint32_t* left_end = rows.data();
    std::uint32_t* right_end = scratch.data();
    for (const std::uint32_t row : rows) {  // Both stores are unconditional, since the branch is unpredictable.
        const std::size_t step = is_left[codes[row]];
        *left_end = *right_end = row;
        left_end += step;
        right_end += 1 - step;
    }
    std::copy(scratch.data(), right_end, left_end);
    return static_cast<std::size_t>(left_end - rows.data());
}

SearchTable::DecodedTest SearchTable::decode_split(const CodeSplit& split, std::span<const std::uint32_t> rows) const {
    const SearchColumn& column = columns_[split.column];
    std::array<bool, 256> is_present{};
    for (const std::uint32_t row : rows) {
        is_present[column.codes[row]] = true;
    }
    const auto get_side = [&](std::size_t code) { return split.left_codes[code] ? 0 : 1; };
    const Column& source = input_.get_dataset().inputs[split.column];
    Test test{.column = static_cast<std::int32_t>(split.column)};
    std::optional<std::int32_t> first_side;  // That of the lowest value, which takes branch 0.
    if (column.layout == SearchColumn::Layout::ordered) {
        for (std::size_t bin = 0, previous_bin = 0; bin < column.bin_count && test.cuts.empty(); ++bin) {
            if (is_present[bin]) {
                first_side = first_side.value_or(get_side(bin));
                if (get_side(bin) != first_side) {
                    test.cuts.push_back(choose_threshold(input_.backend.schema().inputs[split.column].kind,
                                                         column.max_values[previous_bin], column.min_values[bin]));
                }
                previous_bin = bin;
            }
        }
    } else {
        const auto levels = std::get<StridedView<std::int32_t>>(source.values());
        std::vector<std::int32_t> side_by_level(source.field().levels.size(), undecided);
        for (const auto& [sample, code] : std::views::zip(input_.root.row_set->samples, column.codes)) {
            if (is_present[code] && code != column.missing_code) {
                side_by_level[levels.stored(sample.row)] = get_side(code);
            }
        }
        for (std::int32_t level = 0; level < std::ssize(side_by_level); ++level) {
            if (side_by_level[level] != undecided) {
                first_side = first_side.value_or(side_by_level[level]);
                test.levels.push_back(level);
                test.branches.push_back(side_by_level[level] == first_side ? 0 : 1);
            }
        }
        if (!std::ranges::contains(test.branches, 1)) {  // The split separates only the missing values.
            test.levels.clear();
            test.branches.clear();
        }
    }
    if (column.missing_code && is_present[*column.missing_code]) {
        test.missing = get_side(*column.missing_code) == first_side ? 0 : 1;
    }
    return {std::move(test), first_side == 1};
}

}  // namespace clearwood
