#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "scenarios.h"

static int buffer;

static void fetch() {
  MPI_Get(&buffer, 1, MPI_INT, 1, 8, 1, MPI_INT, win);  // <- *
  MPI_Win_flush(1, win);
}

static void use() { sink = buffer; }  // <- *

// On rank 0. The second starts once the first has ended, by means that give no order.
static void one_then_other(const std::function<void()>& first,
                           const std::function<void()>& second) {
  MPI_Win_lock_all(0, win);
  if (rank == 0) {
    std::atomic<bool> done{false};
    std::thread other([&] {
      while (!done.load(std::memory_order_relaxed)) usleep(100);
      second();
    });
    std::thread([&] { first(), done.store(true, std::memory_order_relaxed); }).join();
    other.join();
    use();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_unlock_all(win);
}

static void mutex() {
  std::mutex mutexes[2];
  one_then_other(
      [&] {
        std::lock_guard<std::mutex> guard(mutexes[0]);
        fetch();
      },
      [&] {
        std::lock_guard<std::mutex> guard(mutexes[bad]);
        use();
      });
}

static void readers() {
  std::shared_mutex lock;
  one_then_other(
      [&] {
        bad ? lock.lock_shared() : lock.lock(), fetch(), bad ? lock.unlock_shared() : lock.unlock();
      },
      [&] {
        std::shared_lock<std::shared_mutex> guard(lock);
        use();
      });
}

static void atomics() {
  std::atomic<int> flag{0};
  one_then_other(
      [&] { fetch(), flag.store(1, bad ? std::memory_order_relaxed : std::memory_order_release); },
      [&] { sink = flag.load(std::memory_order_acquire), use(); });
}

static void semaphore() {
  sem_t posted;
  sem_init(&posted, 0, 0);
  one_then_other([&] { bad ? sem_post(&posted) : 0, fetch(), bad ? 0 : sem_post(&posted); },
                 [&] { sem_wait(&posted), use(); });
}

static void future() {
  std::promise<void> promise;
  std::future<void> result = promise.get_future();
  one_then_other([&] { fetch(), promise.set_value(); },
                 [&] { bad ? void() : result.get(), use(); });
}

static void condition() {
  one_then_other(
      [] {
        std::mutex mutex;
        std::condition_variable changed;
        bool ready = false;
        std::unique_lock<std::mutex> lock(mutex);
        std::thread other([&] {
          if (!bad) fetch();
          mutex.lock(), ready = true, mutex.unlock();
          changed.notify_one();
          if (bad) fetch();
        });
        changed.wait(lock, [&] { return ready; });
        if (bad) usleep(200000);
        use();
        other.join();
      },
      [] {});
}

static void barrier() {
  static pthread_barrier_t all;
  pthread_barrier_init(&all, nullptr, 2);
  const auto rounds = [](bool fetches) {
    for (int round = 0; round < 4; round++) {
      if (fetches) fetch();
      if (!bad) pthread_barrier_wait(&all);
      if (!fetches) use();
      pthread_barrier_wait(&all);
    }
  };
  one_then_other(
      [&] {
        std::thread other(rounds, true);
        rounds(false);
        other.join();
      },
      [] {});
}

// Each thread blocks until the other rank's other thread comes. This needs no instrumenting.
static void concurrent_calls() {
  MPI_Win_lock_all(0, win);
  std::thread receiver([] {
    for (int i = 0, got; i < 50; i++)
      MPI_Recv(&got, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Put(&rank, 1, MPI_INT, 1 - rank, 1 - bad, 1, MPI_INT, win);  // <- concurrent_calls
  });
  for (int i = 0; i < 50; i++) MPI_Send(&i, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);  // <- concurrent_calls
  receiver.join();
  MPI_Win_unlock_all(win);
}

// Two threads fetch into one buffer. Only the mutex makes their order certain.
static void calls_in_turn() {
  std::mutex mutexes[2];
  const auto fetch_under = [](std::mutex& mutex) {
    std::lock_guard<std::mutex> guard(mutex);
    fetch();
  };
  one_then_other([&] { fetch_under(mutexes[0]); }, [&] { fetch_under(mutexes[bad]); });
}

MAIN(MPI_THREAD_MULTIPLE, SCENARIO(mutex), SCENARIO(readers), SCENARIO(atomics),
     SCENARIO(semaphore), SCENARIO(future), SCENARIO(condition), SCENARIO(barrier),
     SCENARIO(concurrent_calls), SCENARIO(calls_in_turn))
