#include "local/local_backend.hpp"

#include "binning/discretize.hpp"
#include "core/borrowed_pointer.hpp"
#include "core/parallel.hpp"
#include "grow/surrogates.hpp"
#include "local/adjacent_values.hpp"
#include "local/bin_refiner.hpp"
#include "local/sorted_node.hpp"
#include "local/sorted_search.hpp"
#include "local/sorted_subtree.hpp"
#include "prune/pessimistic_pruner.hpp"

#include <algorithm>
#include <mutex>
#include <ranges>
#include <utility>

namespace clearwood {
namespace {

/// Returns the node size up to which sorting is faster than histograms, which are expensive for columns without ranks,
/// for distinct counts and for many classes.
std::size_t compute_sorting_row_limit(const BinnedMatrix& binned_matrix, const PerformanceParams& params,
                                      const GrowthParams& growth_params, std::size_t class_count) {
    const std::size_t column_count = std::max<std::size_t>(binned_matrix.get_bin_ranges().size(), 1);
    std::size_t bin_count = 0;
    std::size_t unranked_column_count = 0;
    for (std::size_t column = 0; column < binned_matrix.get_bin_ranges().size(); ++column) {
        bin_count += binned_matrix.get_bin_ranges()[column].size();
        unranked_column_count += binned_matrix.get_values_by_rank(column).empty() ? 1 : 0;
    }
    // Counting a large node's distinct values is slow only in columns without ranks.
    const std::size_t distinct_count_limit =
        std::min(params.max_small_node_rows_with_distinct_counts, 4096 + 32768 * unranked_column_count / column_count);
    const std::size_t refinement_limit =
        params.max_small_node_rows * (column_count + unranked_column_count) / column_count;
    // A histogram costs O(classes) per bin, whereas `prefilter_cuts` costs O(1) per row of a sorted node.
    const std::size_t prefilter_limit =
        class_count > max_classes_without_prefilter ? 2 * class_count * bin_count / column_count : 0;
    return std::max(growth_params.needs_distinct_counts ? distinct_count_limit : 0,
                    std::min({std::max(refinement_limit, prefilter_limit),
                              params.max_histogram_bytes / (12 * column_count), std::size_t{missing_rank}}));
}

}  // namespace

struct LocalBackend::BinnedMatrixCache {
    std::shared_ptr<const Dataset> dataset;
    std::mutex mutex{};
    std::optional<BinnedMatrix> matrix{};
};

LocalBackend::LocalBackend(const Dataset& dataset, const Monitor& monitor, std::optional<PerformanceParams> params)
    : Backend(make_borrowed_pointer(dataset), monitor),
      performance_params_(params.value_or(
          PerformanceParams::make_for_table(dataset.row_count, dataset.inputs.size(), dataset.schema.classes()))),
      is_binned_(dataset.row_count > performance_params_.max_small_node_rows),
      cache_(std::make_shared<BinnedMatrixCache>(dataset_)) {}

void LocalBackend::build_binned_matrix(std::span<const BinMapper> bin_mappers, std::span<std::uint8_t> buffer) {
    cache_->matrix.emplace(dataset(), cancellation_, bin_mappers, buffer);
    is_binned_ = true;
}

const BinnedMatrix& LocalBackend::get_binned_matrix() const {
    const std::scoped_lock lock(cache_->mutex);
    return cache_->matrix ? *cache_->matrix : cache_->matrix.emplace(*cache_->dataset, cancellation_);
}

PerformanceParams LocalBackend::get_performance_params(const GrowthParams& growth_params) const {
    PerformanceParams params = performance_params_;
    if (is_binned_) {
        params.max_small_node_rows =
            std::max(params.max_small_node_rows,
                     compute_sorting_row_limit(get_binned_matrix(), params, growth_params, schema().classes()));
        params.sorts_large_nodes =
            params.sorts_large_nodes &&
            std::ranges::any_of(get_binned_matrix().get_bin_ranges(),
                                [](const BinRanges& bin_ranges) { return !bin_ranges.multi_value_bins.empty(); });
    }
    params.max_shallow_node_rows = params.max_small_node_rows / (is_binned_ ? 4 : 1);
    return params;
}

std::unique_ptr<const Backend> LocalBackend::discretize(const DiscretizationEdges& edges) const {
    if (std::ranges::none_of(edges, [](const auto& cuts) { return cuts.has_value(); })) {
        return make_view(dataset());
    }
    const auto discretized =
        std::make_shared<const Dataset>(apply_discretization(dataset(), get_binned_matrix(), edges));
    auto view = std::make_unique<LocalBackend>(*discretized, monitor_, performance_params_);
    view->dataset_ = view->cache_->dataset = discretized;
    return view;
}

std::unique_ptr<const Backend> LocalBackend::make_view(const Dataset& other) const {
    auto view = std::make_unique<LocalBackend>(other, monitor_, performance_params_);
    view->cache_ = cache_;
    return view;
}

FoldRowSets LocalBackend::assign_folds(const RowSetHandle& row_set, const Options& options, HoldoutMode mode) const {
    std::ignore = find_binned_matrix();  // Bin on all threads now, so that no fold waits for another to do it.
    const auto folds =
        std::make_shared<const FoldAssignment>(row_set->samples, dataset().row_dependence.get(), options, mode);
    return {folds->size(), folds->get_skipped_count(), row_set->samples.size() <= max_parallel_fold_rows,
            [row_set, folds](std::size_t fold) {
                TrainTestSamples fold_samples = (*folds)[fold];
                // User-defined folds may repeat rows, which raises the total weight.
                round_weights(fold_samples.train, Quantizer(compute_total_weight(fold_samples.train)));
                return FoldRowSets::TrainTestRowSets{make_row_set(std::move(fold_samples.train)),
                                                     make_row_set(std::move(fold_samples.test))};
            }};
}

std::vector<NodeStatistics> LocalBackend::compute_statistics(std::span<const SumRequest> requests) const {
    return parallel_map(requests, [&](const SumRequest& request) {
        const auto sum_block = [&](std::span<const Sample> block) {
            return clearwood::compute_statistics(block, dataset().targets, request.encoding);
        };
        NodeStatistics statistics = sum_block({});
        for (const NodeStatistics& block : parallel_map_blocks(request.row_set->samples, sum_block)) {
            statistics.add(block);
        }
        return statistics;
    });
}

std::vector<Histogram> LocalBackend::build_histograms(std::span<const SumRequest> requests,
                                                      const ColumnBlock& block) const {
    return parallel_map(requests, [&](const SumRequest& request) {
        cancellation_.throw_if_cancelled();
        Histogram histogram(block, request.encoding);
        histogram.add_samples(get_binned_matrix(), request.row_set->samples, dataset().targets);
        return histogram;
    });
}

std::vector<RefinedBins> LocalBackend::refine_bins(std::span<const RefineRequest> requests) const {
    return requests.empty() ? std::vector<RefinedBins>()
                            : compute_refined_bins(dataset(), get_binned_matrix(), requests, cancellation_);
}

std::vector<std::vector<RowSetHandle>> LocalBackend::partition(std::span<const PartitionRequest> requests,
                                                               Quantizer quantizer) const {
    return parallel_map(requests, [&](const PartitionRequest& request) {
        std::vector<RowSetHandle> children;
        for (Samples& child : make_partitioner(quantizer).partition(*request.split, request.row_set->samples)) {
            children.push_back(make_row_set(std::move(child)));
        }
        return children;
    });
}

std::vector<RowSetHandle> LocalBackend::label_by_branch(std::span<const PartitionRequest> requests) const {
    return parallel_map(requests, [&](const PartitionRequest& request) {
        return make_row_set(clearwood::label_by_branch(request.split->test, dataset(), request.row_set->samples));
    });
}

void LocalBackend::search_node(NodeSearchState& node, const Splitter& splitter) const {
    if (const PerformanceParams params = get_performance_params(splitter);
        params.sorts_large_nodes || node.statistics.row_count <= params.max_small_node_rows) {
        search_sorted_columns(dataset(), splitter, node, cancellation_);
    } else {
        Backend::search_node(node, splitter);
    }
}

std::vector<PartialTree> LocalBackend::grow_subtrees(std::span<const SubtreeTask> tasks, const Splitter& splitter,
                                                     Quantizer quantizer) const {
    const RowPartitioner partitioner = make_partitioner(quantizer);
    return parallel_map(tasks, [&](const SubtreeTask& task) {
        cancellation_.throw_if_cancelled();
        return grow_subtree(partitioner, splitter, task, cancellation_);
    });
}

Tree LocalBackend::prune_pessimistically(Tree tree, const PessimisticPruneParams& params, const SubtreeTask& root,
                                         const TraceLogger& trace) const {
    return clearwood::prune_pessimistically(std::move(tree), params,
                                            make_partitioner(Quantizer(root.statistics.get_weight())),
                                            root.row_set->samples, cancellation_, trace);
}

RoutingResult LocalBackend::route_rows(const Tree& tree, const SumRequest& request, Quantizer quantizer) const {
    const std::span<const Sample> all_samples = request.row_set->samples;
    // Each block has its own sums, which its rows must amortize.
    const std::size_t block_size =
        std::max({ceil_div(all_samples.size(), get_thread_count()), tree.nodes.size() / 2, std::size_t{4096}});
    std::vector<RoutingResult> blocks(std::max(ceil_div(all_samples.size(), block_size), 1UZ));
    parallel_for(blocks.size(), [&](std::size_t index) {
        const auto block_samples = all_samples.subspan(index * block_size) | std::views::take(block_size);
        RoutingResult& block = blocks[index];
        block.sums.resize(tree.nodes.size());
        block.sample_leaves.reserve(block_samples.size());
        make_partitioner(quantizer).traverse_tree(
            tree, block_samples, [&](std::int32_t node, std::span<const Sample> samples) {
                block.sums[node].assign(
                    clearwood::compute_statistics(samples, dataset().targets, request.encoding).sums);
                for (const Sample& sample : tree.nodes[node].is_leaf() ? samples : std::span<const Sample>()) {
                    block.sample_leaves.push_back({sample, node});
                }
                return true;
            });
        std::ranges::stable_sort(block.sample_leaves, {},
                                 [](const auto& sample_leaf) { return sample_leaf.sample.row; });
    });
    RoutingResult result = std::move(blocks[0]);
    parallel_for_blocks(tree.nodes.size(), 4096, [&](std::size_t begin, std::size_t end) {
        for (RoutingResult& block : blocks | std::views::drop(1)) {
            for (std::size_t node = begin; node < end; ++node) {
                result.sums[node].add(std::exchange(block.sums[node], {}));
            }
        }
    });
    for (const RoutingResult& block : blocks | std::views::drop(1)) {
        result.sample_leaves.append_range(block.sample_leaves);
    }
    return result;
}

CutsByColumn LocalBackend::find_adjacent_values(const CutsByColumn& cuts, const RowSetHandle& row_set) const {
    return clearwood::find_adjacent_values(cuts, dataset(), find_binned_matrix(), row_set->samples);
}

}  // namespace clearwood
