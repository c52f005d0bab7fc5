#include "learn/registry.hpp"

#include "learn/c45.hpp"
#include "learn/c50.hpp"
#include "learn/c50_splitter.hpp"
#include "learn/cart.hpp"
#include "learn/chaid.hpp"
#include "learn/id3.hpp"
#include "learn/lookahead.hpp"
#include "learn/m5.hpp"
#include "learn/prism.hpp"
#include "search/search_input.hpp"

namespace clearwood {
namespace {

template <class SplitterType>
std::unique_ptr<Splitter> construct_splitter(GrowthParams params, const Schema& schema, const Options& options) {
    return std::make_unique<SplitterType>(std::move(params), schema, options);
}

constexpr auto learner_definitions = std::to_array<LearnerDefinition>({
    {.learner = Learner::cart,
     .fit = fit_cart,
     .make_growth_params = make_cart_growth_params,
     .make_splitter = construct_splitter<CartSplitter>,
     .supports_cluster = true,
     .prunes_by_cv = true},
    {.learner = Learner::c45,
     .fit = fit_c45,
     .make_growth_params = make_gain_ratio_growth_params,
     .make_splitter = construct_splitter<C45Splitter>,
     .uses_entropy = true,
     .stores_cell_codes = true,
     .supports_cluster = true},
    {.learner = Learner::id3,
     .fit = fit_id3,
     .make_growth_params = make_id3_growth_params,
     .make_splitter = construct_splitter<Id3Splitter>,
     .uses_entropy = true,
     .discretizes_inputs = true,
     .stores_cell_codes = true,
     .supports_cluster = true},
    {.learner = Learner::chaid,
     .fit = fit_chaid,
     .make_growth_params = make_chaid_growth_params,
     .make_splitter = construct_splitter<ChaidSplitter>,
     .test_split = test_chaid_split,
     .discretizes_inputs = true,
     .stores_cell_codes = true,
     .supports_cluster = true,
     .reads_unused_inputs = true},
    {.learner = Learner::c50,
     .fit = fit_c50,
     .make_growth_params = make_gain_ratio_growth_params,
     .make_splitter = construct_splitter<C50Splitter>,
     .finish_tree = finish_c50_tree,
     .uses_entropy = true,
     .stores_cell_codes = true},
    {.learner = Learner::m5,
     .fit = fit_m5,
     .make_growth_params = make_m5_growth_params,
     .make_splitter = construct_splitter<M5Splitter>,
     .finish_tree = finish_m5_tree,
     .reads_unused_inputs = true},
    {.learner = Learner::prism, .fit = fit_prism, .discretizes_inputs = true, .stores_cell_codes = true},
    {.learner = Learner::lookahead,
     .fit = fit_lookahead,
     .make_growth_params = make_lookahead_growth_params,
     .make_splitter = construct_splitter<CartSplitter>,
     .finish_tree = finish_lookahead_tree,
     .default_leaf_budget = default_lookahead_leaf_count,
     .prunes_by_cv = true,
     .reads_unused_inputs = true,
     .is_expensive = true},
});

}  // namespace

std::span<const LearnerDefinition> get_learner_definitions() {
    return learner_definitions;
}

const LearnerDefinition& get_learner_definition(Learner learner) {
    return *std::ranges::find(learner_definitions, learner, &LearnerDefinition::learner);
}

bool uses_entropy(const Options& options) {
    return options.criterion == Criterion::entropy || get_learner_definition(options.learner).uses_entropy;
}

}  // namespace clearwood
