#pragma once

// The fixed code around the generated functions of a model, in the common subset of C99 and C++. These are
// `std::format` patterns. {0} is the prefix of every file-scope name, so that models can share a translation unit.

#include <string_view>

namespace clearwood::c_runtime {

inline constexpr std::string_view preamble =
    R"c(// A model exported by Clearwood, for C99 or C++. It is thread-safe and does not allocate memory.
// To use it as a header in other files, define {0}_DECLARATIONS_ONLY before including it.

#ifndef {0}_DECLARED
#define {0}_DECLARED

#ifdef __cplusplus
extern "C" {{
#endif

// A missing value is NAN for a double, and NULL or "" for a string. Strings are UTF-8; dates are seconds since 1970.
typedef struct {{
{1}}} {0}_row;

{2}int {0}_leaf(const {0}_row *row);  // Returns the index of the row's leaf or first matching rule.

#ifdef __cplusplus
}}
#endif

#endif

#ifndef {0}_DECLARATIONS_ONLY

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "-ffast-math and -ffinite-math-only disable the NaN checks for missing values"
#endif

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {{ {0}_WIDTH = {3} }};

typedef struct {{
    int label;
    double values[{0}_WIDTH];
    double (*equation)(const {0}_row *);
}} {0}_Output;

// Weighted sums over the leaves that a row reaches in one ensemble member.
typedef struct {{
    const {0}_Output *leaves;
    int leaf_index, label, leaf_count;
    double weight, values[{0}_WIDTH];
}} {0}_Sums;

// A node function returns a leaf index, or -1 if it has already added its weighted leaves to `sums`.
static void {0}_add_leaf(const {0}_row *row, {0}_Sums *sums, double weight, int leaf_index) {{
    if (leaf_index < 0) return;
    const {0}_Output *leaf = &sums->leaves[leaf_index];
    if (sums->leaf_index < 0) sums->leaf_index = leaf_index;
    sums->label = leaf->label;
    sums->leaf_count += 1;
    sums->weight += weight;
    for (int k = 0; k < {0}_WIDTH; ++k) {{
        sums->values[k] += weight * (leaf->equation ? leaf->equation(row) : leaf->values[k]);
    }}
}}

#define {0}_MISSING(text) (!(text) || !*(text))
#define {0}_IS(text, level) ((text) && strcmp(text, level) == 0)

)c";

inline constexpr std::string_view set_membership_function =
    R"c(static int {0}_compare_level(const void *text, const void *level) {{
    return strcmp((const char *)text, *(const char *const *)level);
}}

#define {0}_IN(text, set) ((text) && bsearch(text, set, sizeof set / sizeof *set, sizeof *set, {0}_compare_level))

{1}
)c";

inline constexpr std::string_view clip_function = R"c(static double {0}_clip(double value, double low, double high) {{
    return value < low ? low : value > high ? high : value;
}}

)c";

inline constexpr std::string_view missing_code_statements =
    R"c(    {0}_row masked = *row;  // A copy, in which each missing-value code is replaced with a missing value.
{1}    row = &masked;
)c";

inline constexpr std::string_view member_prediction_functions = R"c(static const struct {{
    int (*root)(const {0}_row *, {0}_Sums *, double);
    const {0}_Output *leaves;
}} {0}_members[] = {{{1}}};
static const int {0}_member_count = sizeof {0}_members / sizeof *{0}_members;

static {0}_Sums {0}_run_member(int member, const {0}_row *row) {{
{2}    {0}_Sums sums = {{{0}_members[member].leaves, -1, 0, 0, 0, {{0}}}};
    {0}_add_leaf(row, &sums, 1, {0}_members[member].root(row, &sums, 1));
    for (int k = 0; k < {0}_WIDTH; ++k) sums.values[k] /= sums.weight;
    return sums;
}}

int {0}_leaf(const {0}_row *row) {{ return {0}_run_member(0, row).leaf_index; }}

)c";

inline constexpr std::string_view regression_functions = R"c(double {0}_predict(const {0}_row *row) {{
    double sum = 0;
    for (int member = 0; member < {0}_member_count; ++member) sum += {0}_run_member(member, row).values[0];
    return sum / {0}_member_count;
}}
)c";

inline constexpr std::string_view classification_functions = R"c(const char *const {0}_classes[] = {{{1}}};
// Maps the model's class order, which the leaves, the costs and tie-breaking use, to indices in {0}_classes.
static const int {0}_class_indices[] = {{{5}}};

// Returns the class of minimum expected cost or, without costs, of maximum probability. Ties go to the lowest index.
static int {0}_choose_label(const double *probabilities) {{
{2}    double max_score = scores[0];
    int label = 0;
    for (int k = 1; k < {0}_WIDTH; ++k) max_score = scores[k] > max_score ? scores[k] : max_score;
    while (scores[label] < max_score - {4}) ++label;
    return label;
}}

static int {0}_combine_members(const {0}_row *row, double *probabilities) {{
    double total = 0;
    for (int k = 0; k < {0}_WIDTH; ++k) probabilities[k] = 0;
    for (int member = 0; member < {0}_member_count; ++member) {{
        const {0}_Sums sums = {0}_run_member(member, row);
        const int label = sums.leaf_count == 1 ? sums.label : {0}_choose_label(sums.values);
        if ({0}_member_count == 1) {{
            memcpy(probabilities, sums.values, sizeof sums.values);
            return label;
        }}
{3}    }}
    for (int k = 0; k < {0}_WIDTH; ++k) total += probabilities[k];
    for (int k = 0; k < {0}_WIDTH; ++k) probabilities[k] /= total;
    return {0}_choose_label(probabilities);
}}

int {0}_predict_proba(const {0}_row *row, double *probabilities) {{
    double values[{0}_WIDTH];
    int label = {0}_combine_members(row, values);
    for (int k = 0; k < {0}_WIDTH; ++k) probabilities[{0}_class_indices[k]] = values[k];
{6}    return {0}_class_indices[label];
}}

const char *{0}_predict(const {0}_row *row) {{
    double probabilities[{0}_WIDTH];
    return {0}_classes[{0}_predict_proba(row, probabilities)];
}}
)c";

inline constexpr std::string_view hard_vote_statement =
    "        probabilities[label] += sums.values[label] > {0} ? sums.values[label] : {0};\n";

inline constexpr std::string_view soft_vote_statement =
    "        for (int k = 0; k < {0}_WIDTH; ++k) probabilities[k] += sums.values[k];\n";

inline constexpr std::string_view threshold_statements =
    R"c(    // The event class has the maximum score if it reaches the threshold, and otherwise the minimum.
    values[{1}] = values[{1}] >= {2} ? 2 : -1;
    label = {0}_choose_label(values);
)c";

inline constexpr std::string_view expected_cost_statements =
    R"c(    static const double costs[] = {{{1}}};  // Indexed by true class, then predicted class.
    double scores[{0}_WIDTH] = {{0}};
    for (int k = 0; k < {0}_WIDTH * {0}_WIDTH; ++k) scores[k % {0}_WIDTH] -= probabilities[k / {0}_WIDTH] * costs[k];
)c";

inline constexpr std::string_view class_declarations = R"c(enum {{ {0}_class_count = {1} }};
extern const char *const {0}_classes[{0}_class_count];

const char *{0}_predict(const {0}_row *row);
// Writes one value for each of {0}_classes to `probabilities`, and returns the index of the predicted class.
int {0}_predict_proba(const {0}_row *row, double *probabilities);
)c";

}  // namespace clearwood::c_runtime
