#include "core/parallel.hpp"

#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

namespace clearwood {
namespace {

TEST(ThreadLimit, LimitOfOneRunsEveryIterationOnTheCallingThread) {
    const ThreadLimit thread_limit(1);
    const ThreadLimit higher_limit(8);
    std::vector<std::thread::id> thread_ids(1000);
    parallel_for(thread_ids.size(), [&](std::size_t index) { thread_ids[index] = std::this_thread::get_id(); });
    EXPECT_EQ(thread_ids, std::vector(thread_ids.size(), std::this_thread::get_id()));
}

TEST(ThreadLimit, EndsWithItsScopeAndIgnoresNonPositiveValues) {
    const std::size_t thread_count = get_thread_count();
    const auto throw_under_limit = [] {
        const ThreadLimit thread_limit(1);
        throw std::runtime_error("expected");
    };
    EXPECT_THROW(throw_under_limit(), std::runtime_error);
    for (const std::optional<int> max_threads : {std::optional<int>(), std::optional(0), std::optional(-1)}) {
        const ThreadLimit thread_limit(max_threads);
        EXPECT_EQ(get_thread_count(), thread_count);
    }
}

}  // namespace
}  // namespace clearwood
