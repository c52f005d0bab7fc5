#pragma once

// All parallelism goes through this header. No result may depend on the thread count or on scheduling.

#include "core/function_ref.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace clearwood {

/// While it exists, the parallel loops that its thread starts use at most `max_threads` threads. It has no effect if
/// that is unset, not positive, or above an enclosing limit. Each public entry point with an `n_jobs` declares one.
class ThreadLimit {
public:
    explicit ThreadLimit(std::optional<int> max_threads)
        : max_threads_(max_threads > 0 ? std::min<std::size_t>(*max_threads, get_max_threads()) : get_max_threads()),
          enclosing_limit_(std::exchange(innermost_limit, this)) {}
    ThreadLimit(const ThreadLimit&) = delete;
    ThreadLimit& operator=(const ThreadLimit&) = delete;
    ~ThreadLimit() { innermost_limit = enclosing_limit_; }

    /// Returns the limit on the calling thread.
    [[nodiscard]] static std::size_t get_max_threads() {
        return innermost_limit != nullptr ? innermost_limit->max_threads_ : SIZE_MAX;
    }

private:
    friend void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body);
    struct Arena;

    static inline thread_local const ThreadLimit* innermost_limit = nullptr;
    std::size_t max_threads_;
    const ThreadLimit* enclosing_limit_;
    mutable std::shared_ptr<Arena> arena_;  // Created by the first loop that needs it.
};

/// Returns the number of threads that `parallel_for` may use, within the current `ThreadLimit`.
[[nodiscard]] std::size_t get_thread_count();

/// Calls `body(0)` to `body(count - 1)` in parallel, and rethrows an exception from any of them. Calls may nest.
void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body);

[[nodiscard]] constexpr std::size_t ceil_div(std::size_t count, std::size_t block_size) {
    return (count + block_size - 1) / block_size;
}

/// The rows of a block in a simple pass over a table: enough to amortize a task.
inline constexpr std::size_t row_block_size = 16384;

/// Calls `body(begin, end)` for each block of `[0, count)`.
inline void parallel_for_blocks(std::size_t count, std::size_t block_size,
                                FunctionRef<void(std::size_t, std::size_t)> body) {
    parallel_for(ceil_div(count, block_size),
                 [&](std::size_t block) { body(block * block_size, std::min(count, (block + 1) * block_size)); });
}

/// Returns `run_block(block)` for each block of `row_block_size` of `items`, in order.
template <class Item, class RunBlock>
auto parallel_map_blocks(std::span<Item> items, const RunBlock& run_block) {
    std::vector<decltype(run_block(items))> results(ceil_div(items.size(), row_block_size));
    parallel_for_blocks(items.size(), row_block_size, [&](std::size_t begin, std::size_t end) {
        results[begin / row_block_size] = run_block(items.subspan(begin, end - begin));
    });
    return results;
}

/// Returns `run_job(job)` for each of `jobs`, in order. The result type need not be default-constructible.
template <class Job, class RunJob>
auto parallel_map(std::span<const Job> jobs, const RunJob& run_job) {
    std::vector<std::optional<decltype(run_job(jobs[0]))>> optional_results(jobs.size());
    parallel_for(jobs.size(), [&](std::size_t index) { optional_results[index] = run_job(jobs[index]); });
    std::vector<decltype(run_job(jobs[0]))> results;
    results.reserve(jobs.size());
    std::ranges::transform(optional_results, std::back_inserter(results),
                           [](auto& result) { return std::move(*result); });
    return results;
}

}  // namespace clearwood
