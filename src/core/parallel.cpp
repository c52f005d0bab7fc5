#include "core/parallel.hpp"

#include "core/cpu_quota.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

namespace clearwood {
namespace {

/// Returns the number of cores that a CPU quota allows. oneTBB would start a thread for each core of the host, which a
/// container's CPU quota then throttles, so the first call limits it for the life of the process.
std::size_t apply_cpu_quota() {
    static const std::optional<std::size_t> quota = read_cpu_quota();
    if (!quota) {
        return SIZE_MAX;
    }
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                           std::min<std::size_t>(*quota, tbb::info::default_concurrency()));
    return *quota;
}

/// A process forked after oneTBB started has no worker threads, and the locks that they held are never released.
/// Such a child runs serially.
bool can_use_threads() {
    static bool is_forked_child = false;
    [[maybe_unused]] static const int atfork_status =
        ::pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
    return ThreadLimit::get_max_threads() > 1 && !is_forked_child && apply_cpu_quota() > 1;
}

}  // namespace

struct ThreadLimit::Arena : tbb::task_arena {
    using task_arena::task_arena;
};

std::size_t get_thread_count() {
    return can_use_threads() ? std::min<std::size_t>({static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
                                                      apply_cpu_quota(), ThreadLimit::get_max_threads()})
                             : 1;
}

void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body) {
    if (count <= 1 || !can_use_threads()) {
        for (std::size_t index = 0; index < count; ++index) {
            body(index);
        }
        return;
    }
    if (std::cmp_less(ThreadLimit::get_max_threads(), tbb::this_task_arena::max_concurrency())) {
        std::shared_ptr<ThreadLimit::Arena>& arena = ThreadLimit::innermost_limit->arena_;
        arena = arena ? arena : std::make_shared<ThreadLimit::Arena>(static_cast<int>(ThreadLimit::get_max_threads()));
        arena->execute([&] { parallel_for(count, body); });
        return;
    }
    // Isolation stops a waiting thread from stealing outer tasks, whose memory would accumulate on its stack.
    // The isolated context stops an exception in another task group from silently cancelling this loop.
    tbb::this_task_arena::isolate([&] {
        tbb::task_group_context context(tbb::task_group_context::isolated);
        tbb::parallel_for(std::size_t{0}, count, body, context);
    });
}

}  // namespace clearwood
