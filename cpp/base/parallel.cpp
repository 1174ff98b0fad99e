#include "base/parallel.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <vector>

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif

namespace pvcore {
namespace {

// Several times what it costs to start a thread and wake a core.
constexpr double kLeastNanosecondsPerThread = 100'000;

// Linux may queue a new thread behind its parent for milliseconds while another core idles. Barring
// it from this core for a moment moves it over.
void move_off_this_core([[maybe_unused]] std::thread& thread) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(sched_getcpu(), &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof others, &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
#endif
}

}  // namespace

// Threads live for one call only, so that a forked process inherits no pool that has lost its
// threads.
void parallel_workers(const Job& job, std::size_t count, double nanoseconds_per_task,
                      const std::function<void(Tasks&)>& worker) {
  using namespace std::chrono_literals;
  const double paid_for = nanoseconds_per_task * count / kLeastNanosecondsPerThread;
  const auto wanted =
      static_cast<std::size_t>(std::min<double>(paid_for, std::min(job.threads, count)));
  Tasks tasks(job, count);
  if (wanted <= 1) return worker(tasks);

  std::mutex mutex;
  std::condition_variable one_finished;
  std::size_t finished = 0;
  std::exception_ptr failure;
  const auto work = [&] {
    std::exception_ptr mine;
    try {
      worker(tasks);
    } catch (...) {
      mine = std::current_exception();
    }
    const std::lock_guard lock(mutex);
    if (mine && !failure) {
      failure = mine;
      job.cancellation.cancel();
    }
    ++finished;
    one_finished.notify_one();
  };

  std::vector<std::thread> threads;
  threads.reserve(wanted - 1);
  try {
    while (threads.size() + 1 < wanted) move_off_this_core(threads.emplace_back(work));
  } catch (const std::system_error&) {  // The threads that did start take all the tasks.
  } catch (const std::bad_alloc&) {
  }
  work();

  // Only this thread hears of an interrupt, so it keeps asking while it waits.
  std::unique_lock lock(mutex);
  while (!one_finished.wait_for(lock, 20ms, [&] { return finished > threads.size(); })) {
    lock.unlock();
    job.cancellation.poll();
    lock.lock();
  }
  lock.unlock();
  for (auto& thread : threads) thread.join();
  if (failure) std::rethrow_exception(failure);
  job.checkpoint();
}

}  // namespace pvcore
