// Replaces src/core/parallel.cpp under ThreadSanitizer, which cannot observe oneTBB's synchronization.

#include "core/parallel.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace clearwood {
namespace {

constexpr std::size_t default_thread_count = 3;
/// Loops that are nested deeper than this run serially on the calling thread.
constexpr int max_parallel_depth = 2;

thread_local int nesting_depth = 0;

}  // namespace

std::size_t get_thread_count() {
    return std::min(default_thread_count, ThreadLimit::get_max_threads());
}

void parallel_for(std::size_t task_count, FunctionRef<void(std::size_t)> body) {
    std::atomic<std::size_t> next_task = 0;
    std::mutex mutex;
    std::exception_ptr error;
    const auto run_tasks = [&] {
        // A stronger memory order would synchronize the threads and hide data races between tasks.
        for (std::size_t task_index = 0;
             (task_index = next_task.fetch_add(1, std::memory_order_relaxed)) < task_count;) {
            try {
                body(task_index);
            } catch (...) {
                const std::lock_guard lock(mutex);
                error = std::current_exception();
            }
        }
    };
    const std::size_t thread_count = get_thread_count();
    if (task_count < 2 || thread_count == 1 || nesting_depth == max_parallel_depth) {
        run_tasks();
    } else {
        std::vector<std::jthread> threads;
        while (threads.size() < std::min(task_count, thread_count)) {
            threads.emplace_back([&, parent_depth = nesting_depth] {
                const ThreadLimit thread_limit(static_cast<int>(thread_count));
                nesting_depth = parent_depth + 1;
                run_tasks();
            });
        }
    }
    if (error) {
        std::rethrow_exception(error);
    }
}

}  // namespace clearwood
