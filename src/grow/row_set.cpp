#include "grow/row_set.hpp"

#include "core/parallel.hpp"
#include "grow/row_partitioner.hpp"

#include <algorithm>
#include <functional>

namespace clearwood {
namespace {

struct OwningRowSet final : RowSet {
    Samples storage;

    explicit OwningRowSet(Samples owned_samples) : storage(std::move(owned_samples)) { samples = storage; }
};

}  // namespace

RowSetHandle make_row_set(Samples samples) {
    return std::make_shared<OwningRowSet>(std::move(samples));
}

RowSetHandle make_root_row_set(std::span<const Sample> samples) {
    const Quantizer quantizer(compute_total_weight(samples));
    const auto is_quantized = [&](const Sample& sample) {
        return quantizer.round_weight(sample.weight) == sample.weight;
    };
    const auto count_unquantized = [&](std::span<const Sample> block) {
        return std::ranges::count_if(block, std::not_fn(is_quantized));
    };
    if (std::ranges::none_of(parallel_map_blocks(samples, count_unquantized), std::identity{})) {
        auto row_set = std::make_shared<RowSet>();
        row_set->samples = samples;
        return row_set;
    }
    Samples quantized(samples.begin(), samples.end());
    round_weights(quantized, quantizer);
    return make_row_set(std::move(quantized));
}

}  // namespace clearwood
