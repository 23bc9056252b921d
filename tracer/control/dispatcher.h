// Hands each stop to the part that it concerns, and then the thread to the Placer.
#pragma once

#include "tracer/control/arrivals.h"
#include "tracer/control/births.h"
#include "tracer/control/image_loader.h"
#include "tracer/control/placer.h"
#include "tracer/control/signal_delivery.h"
#include "tracer/engines.h"

namespace ripwalk::tracer {

class Dispatcher {
 public:
  Dispatcher(ThreadTable& thread_table, Scheduler& scheduler, SharedCore& core, ImageLoader& images,
             Births& births, Exits& exits, SystemCalls& system_calls, SignalDelivery& signals,
             Engines& engines, Arrivals& arrivals, Placer& placer)
      : thread_table_(thread_table),
        scheduler_(scheduler),
        core_(core),
        images_(images),
        births_(births),
        exits_(exits),
        system_calls_(system_calls),
        signals_(signals),
        engines_(engines),
        arrivals_(arrivals),
        placer_(placer) {}

  // Any thread may be gone afterwards.
  void handle(const attach::Stop& stop);
  void deliver_signal(Thread& thread);
  // The others go on without a thread that has fallen asleep in the middle of something.
  void leave_asleep(Thread& thread);

 private:
  attach::Stop finish_after_sleep(Thread& thread, const attach::Stop& stop);
  void handle_stopped(Thread& thread, const attach::Stop& stop);
  void handle_system_call(Thread& thread);

  ThreadTable& thread_table_;
  Scheduler& scheduler_;
  SharedCore& core_;
  ImageLoader& images_;
  Births& births_;
  Exits& exits_;
  SystemCalls& system_calls_;
  SignalDelivery& signals_;
  Engines& engines_;
  Arrivals& arrivals_;
  Placer& placer_;
};

}  // namespace ripwalk::tracer
