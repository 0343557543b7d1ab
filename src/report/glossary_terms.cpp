// The glossary's entries. After a change, write the end of docs/metrics.md again:
//   sed -i '/^## Glossary/,$d' docs/metrics.md
//   warpglass explain --format markdown >>docs/metrics.md
#include "report/glossary.h"

namespace warpglass::report {
namespace {

using enum Better;

constexpr Term kWordTerms[] = {
    {"kernel", "kernel", neither, "A function that runs on the device, in many lanes at once."},
    {"lane", "lane", neither,
     "One instance of a kernel: a thread in CUDA, and a work-item in OpenCL.", "",
     "lanes thread work-item"},
    {"warp", "warp", neither,
     "The lanes that execute each instruction together, 32 on NVIDIA's GPUs. Others call it a "
     "sub-group or a wave.",
     "", "warps sub-group"},
    {"group", "group", neither,
     "The lanes that run on one core and can use the same shared memory: a thread block in CUDA, "
     "and a work-group in OpenCL.",
     "Make its size a multiple of the warp's. 128 to 256 lanes is a good start.",
     "work-group thread-block group_size"},
    {"core", "core", neither, "One of the device's processors: an SM, Xe-core or compute unit.", "",
     "sm"},
    {"block", "block", neither,
     "Instructions that always run one after another, with no jump in between."},
    {"queue", "queue", neither,
     "A line of commands for a device: a stream in CUDA, and a command queue in OpenCL.",
     "Commands overlap only on different queues, or on one that is out of order.", "stream"},
    {"range", "range", neither, "A stretch of time that the program named, with NVTX.",
     "Put a range around each step of the program, to see its time in your own terms.", "nvtx"},
    {"origin", "origin", neither, "The PyTorch operator and the Python line that made a launch.",
     "Change that line to launch less work, or other kernels.", "operator"},
    {"modelled", "modelled", neither,
     "Worked out by a model from what was measured, so it may be off.",
     "Trust its ranking more than its digits, and time the change that it suggests."},
    {"modelled_warps", "modelled warps", neither,
     "The device has no warps, so neighbouring lanes were grouped as a GPU would group them.",
     "`run --warp-size` sets their size.", "",
     "Modelled warps: this device has none, so lanes were grouped as on a GPU."},
    {"sampled", "sampled groups", neither,
     "Only some of a launch's groups made records, and totals are theirs alone.",
     "`run --sample all` takes them all.", "",
     "Sampled: totals are of those groups alone; `run --sample all` takes them all."},
    {"share", "share", neither, "This row's part of the sum of all rows.",
     "Start with the largest: no change to a row can gain more than its share."},
};

constexpr Term kVerdict[] = {
    {"verdict", "verdict", neither,
     "What takes most of the steady state: the device, transfers, launches or the host.",
     "Work on that part first. Making another faster gains little.", "bound"},
    {"steady_state", "steady state", lower,
     "The run without its start-up, compiling and shut-down, and without what Warpglass added.",
     "This is the part that grows with more work, so the verdict is about it.", "steady_ns"},
    {"bound_device", "running kernels", neither,
     "Time in which the device ran a kernel of 10 us or more.",
     "If this is the largest part, look at the longest kernel's lines and its roofline.",
     "device kernels"},
    {"bound_transfer", "copying data", lower,
     "Time in copies, fills and maps that no kernel hides, and idle time around them.",
     "Keep data on the device, copy in large pieces from pinned memory, or copy while kernels run.",
     "transfer copies copy_delay"},
    {"bound_launch", "starting kernels", lower,
     "Time spent starting kernels and hearing of their end, and in kernels under 10 us.",
     "Fuse kernels, give each more work or replay them as a graph, and wait less often.",
     "launching launch_delay tiny_kernels"},
    {"bound_host", "waiting for the host", lower,
     "Time in which the device had nothing to do, because the CPU had enqueued nothing.",
     "See in the flame graph what the host did. Make that faster, or do it while the device works.",
     "host"},
    {"start_up", "start-up", lower, "The time before the first command was enqueued.",
     "It is paid once, so it matters only to short runs."},
    {"compile", "compiling", lower, "Time in which the driver built or loaded kernels.",
     "Build each program once, and cache its binary.", "compile"},
    {"shut_down", "shut-down", lower, "The time after the last command ended.",
     "It is paid once, so it matters only to short runs."},
    {"overhead", "waiting for Warpglass", lower,
     "Time in which a thread waited for a kernel to be instrumented. It is not charged to the "
     "program.",
     "A second run finds the instrumented kernels in the cache.", "overhead_ns warpglass"},
    {"speedup", "estimated speed-up", higher,
     "How many times faster the kernel, the steady state or the whole run would be with this fault "
     "fixed, by a model. Advice is ranked by the whole run's.",
     "Fix the largest first, then run again: gains do not add up.",
     "estimated_speedup estimated_steady_speedup estimated_kernel_speedup advice"},
    {"gpu_speedup", "speed-up on a GPU", higher,
     "How many times faster the kernel would be with this fault fixed, by a model of a GPU that is "
     "not the device that ran it.",
     "Time the change on your own GPU. A CPU has no warps or banks, and may gain nothing.",
     "modelled_for"},
    {"imbalance", "imbalance between ranks", lower,
     "How far the slowest rank's time lies above the mean of all ranks.",
     "The others wait for it: share the work more evenly."},
};

constexpr Term kTimes[] = {
    {"wall_time", "run time", lower, "From the program's start to its end, under Warpglass.",
     "The verdict says which part of it to shorten.", "wall_ns"},
    {"busy", "busy time", higher,
     "The time in which a device ran at least one launch or copy. Overlaps count once.",
     "If it is a small part of the steady state, give the device work sooner, in larger pieces.",
     "busy_ns busy_share"},
    {"idle", "idle time", lower, "The part of the steady state in which the device ran nothing.",
     "The gaps in the timeline show where. Enqueue more work before waiting.", "idle_ns"},
    {"overlap", "overlap", higher, "The time in which a kernel and a copy both ran.",
     "Copy on another queue, from pinned memory, to hide copies behind kernels.", "overlap_ns"},
    {"waits", "blocking waits", lower, "Calls in which the host stopped until the device was done.",
     "Wait only where the host needs a result.", "waiting_ns"},
    {"launches", "launches", neither, "How many times the kernel was started.",
     "Each costs some microseconds, so many short ones are better fused.", "launch"},
    {"kernel_time", "kernel time", lower,
     "The device's time for the launches. Counted launches are slower, so each is priced at the "
     "median of the unmodified ones.",
     "Start with the kernel that has the most.", "time_ns total"},
    {"slowed", "slowed by counting", neither,
     "Some shape of the kernel only ever ran instrumented, so its time is too long.",
     "`run --passes 2` gives clean times.", "* time_basis",
     "* slowed by counting; `run --passes 2` gives clean times"},
    {"median", "median", lower, "Half of the unmodified launches took no longer than this.",
     "Compare it before and after a change: it is steadier than the mean.", "median_ns"},
    {"p95", "p95", lower, "95% of the unmodified launches took no longer than this.",
     "If it is far above the median, look for launches of other shapes, or other work on the "
     "device.",
     "p95_ns"},
    {"extremes", "shortest and longest", lower, "The fastest and the slowest unmodified launch.",
     "The first launch is often the slowest. Judge a change by the median.", "min_ns"},
    {"count", "count", neither, "How many times it happened.",
     "Each call or copy has a fixed cost, so join many small ones."},
    {"errors", "errors", lower, "The calls that returned something other than success.",
     "Some only mean 'not ready'. `report --timeline` gives each one's status."},
    {"copy_size", "size of copies", lower, "The bytes of all the copies together.",
     "Copy only what has changed, and keep the rest on the device."},
    {"shape", "shape", neither, "A launch's lanes in each dimension, and the size of its groups.",
     "A GPU needs several groups for each of its cores.", "grid"},
    {"queue_delay", "queue delay", neither,
     "The time from a launch's enqueue to its start, which includes the wait behind earlier "
     "commands.",
     "A long delay is harmless while the device is busy. One of microseconds means that it waits "
     "for the host.",
     "queued mean_queue_delay_ns",
     "in, out: copies just before and after it; queued: mean time from enqueue to start"},
    {"kernel_copies", "copies around a kernel", lower,
     "Copies to the device just before the kernel's launches, and to the host just after.",
     "If they take longer than the kernel, keep the data on the device."},
    {"copy_speed", "copy speed", higher, "Bytes over the device's time for the copies.",
     "Large copies from pinned memory are the fastest.", "gb_per_s"},
    {"frame_time", "frame time", lower,
     "The time from one present to the next. Frames with counted launches are kept apart.",
     "A p99 far above the median is felt as stutter: look at those frames in the timeline.",
     "frames p99_ns"},
    {"frame_rate", "frames a second", higher, "One over the mean time of the unmodified frames.",
     "If it equals the screen's rate, the program waits for the screen."},
    {"driver_statistics", "the driver's statistics", neither,
     "What a Vulkan driver tells of a shader's machine code, in its own words.",
     "Spills, and registers that limit occupancy, are the ones to lower.", "driver_statistics"},
    {"call_time", "time in calls", lower,
     "The host's time inside an API function, less any wait for Warpglass.",
     "Long waits are normal. Move allocations and builds out of loops.", "calls max_ns"},
    {"range_time", "host time of a range", lower,
     "The range's own length, less any wait for Warpglass.",
     "If it far exceeds the time of its kernels, the host is the slow part there.", "host_ns"},
    {"event_time", "time of events", neither,
     "The sum of the events' own lengths, as the timeline draws them. Counted launches are slower, "
     "and calls include their waits for Warpglass.",
     "For the program's own times, see the tables of kernels and calls."},
    {"merged", "merged events", neither,
     "A run with over 600,000 events has its neighbours drawn as one bar. Totals stay exact.",
     "`report --format perfetto` has every event, or record less with `run --duration`."},
};

constexpr Term kSensors[] = {
    {"energy", "energy", lower,
     "What a whole card, or all CPU packages, used while they were sampled, for whatever program. "
     "Power is its rate.",
     "Finish sooner, or move fewer bytes. A lower power limit often saves more than it slows.",
     "power energy_j power_w"},
    {"throttled", "throttled", lower,
     "The card held its clocks down, to stay within a limit on power, current or heat, or to obey "
     "a setting.",
     "Compare times only between runs with like clocks. Cool the card, or raise its limit.",
     "throttled_by clock_mhz"},
    {"cores_active", "cores active", higher,
     "The sampled share of time in which a core had a warp (NVIDIA) or ran an instruction (Intel), "
     "averaged over cores. A GPU counts as busy while just one core works.",
     "Launch more groups, or run small kernels side by side.",
     "cores_active_percent cores_idle_percent"},
    {"cores_stalled", "cores stalled", lower,
     "The sampled share of time in which a core had warps and all of them waited. Only Intel's "
     "cards tell.",
     "Keep more warps resident, or load data earlier.", "cores_stalled_percent"},
    {"dram_traffic", "DRAM traffic", neither,
     "The bytes a second that the card read from and wrote to its memory, by its own counters.",
     "Near the memory's peak, only moving fewer bytes helps.", "dram_bytes_per_s"},
};

constexpr Term kHost[] = {
    {"samples", "host samples", neither,
     "Looks at each thread's call stack, at even steps of time. Their shares are estimates.",
     "Trust a share once it has some dozens of samples. `run --sample-rate` takes more.",
     "rate_hz"},
    {"host_state", "state of a thread", neither,
     "Computing on a core, sleeping, waiting for another thread, reading or writing, or blocked in "
     "a driver. A driver that spins counts as computing.",
     "Speed up what computes. Move reads and waits to another thread, ahead of the device's need.",
     "state"},
    {"idle_cause", "idle time of a function", lower,
     "The device's idle time in which a thread that enqueues commands was in this function, by "
     "samples.",
     "Make it faster, or enqueue work before it so that the device runs meanwhile.",
     "causes feeder"},
    {"inferred", "inferred stack", neither,
     "A stack that was pieced together from return addresses. Its outer calls are true, but the "
     "innermost may have returned already.",
     "Allow perf events for exact stacks of computing threads: see docs/host.md."},
    {"cpu_use", "host CPU use", neither,
     "The mean number of CPU cores that the program's processes kept at work.",
     "Near 1 while the device is idle, one thread is the limit. Near 0, the program sleeps or "
     "reads.",
     "steady_cores"},
    {"self_time", "self time", lower,
     "The device's idle time in which the host was in this function itself, not in one that it "
     "called.",
     "Start with the function that has the most.", "self_idle_ns"},
    {"flame_graph", "flame graph", neither,
     "Each box is as wide as its time, and stands under its caller. Their order is not that of "
     "time.",
     "Look for wide boxes with nothing under them: the time is spent there.", "stacks"},
};

constexpr Term kCounts[] = {
    {"counted", "counted launches", neither,
     "The launches that ran instrumented. Counts are exact sums over them, never scaled up.",
     "`run --launches all` counts every launch.", "instrumented_launches coverage"},
    {"level", "level", neither,
     "Native counts are of machine code. Portable ones are of SPIR-V, before the driver's "
     "optimiser.",
     "Portable counts rank lines well, but the device may execute fewer instructions.",
     "native portable"},
    {"lane_instructions", "instructions", lower,
     "Instructions executed, once for each active lane.",
     "Look at the lines with the most. A kernel that is bound by memory may gain nothing from "
     "fewer.",
     "enabled_lane_instructions"},
    {"warp_instructions", "warp instructions", lower,
     "Instructions executed, once for each warp. This is what a GPU spends its issue slots on.",
     "Fewer instructions and less divergence both lower it."},
    {"static_instructions", "static instructions", neither,
     "The instructions in the code, however often they ran.",
     "Very long code can miss the instruction cache: unroll less.", "static"},
    {"executions", "times run", lower,
     "How often lanes ran the line, as compiled: one run of an unrolled loop covers several "
     "iterations.",
     "Move what does not change out of the loops that run most.", "^",
     "^ as compiled: one run of an unrolled loop covers several iterations"},
    {"lane_efficiency", "lanes in use", higher,
     "The share of a warp's lanes that did work, over all its instructions.",
     "Have neighbouring lanes take the same branches, and fill whole warps. `run -t simdprof` "
     "names the branches.",
     "active_lane_instructions"},
    {"flops", "FLOPs", neither, "Floating-point operations. A multiply-add is two.",
     "Use the lowest precision that will do: FP64 is up to 64 times slower than FP32."},
    {"global_bytes", "global bytes", lower,
     "The bytes of global memory that lanes asked for, before any cache or coalescing.",
     "Keep values that are used again in registers or shared memory.",
     "global_load_bytes global_store_bytes global_atomic_bytes bytes"},
    {"mix", "instruction mix", neither,
     "The executed instructions, by the kind of work that they do.",
     "Much integer work is often address arithmetic: hoist it, or use 32-bit indices.",
     "class opcode type width"},
    {"divergence", "divergence", lower,
     "A warp splits when its lanes go different ways at a branch, and then runs each way in turn.",
     "Sort the data, or branch on something that a whole warp shares.", "splits split"},
    {"idle_lanes", "idle lanes", lower,
     "Lanes that did nothing while their warp ran an instruction.",
     "Look at the branch before the line that has the most.", "idle_lane_slots lane_slots"},
    {"cycles", "cycles", lower,
     "Ticks of a core's clock, waits included. Probes add some of their own.",
     "A wide spread means that some warps have far more to do. Many in one place point at a slow "
     "read.",
     "distribution.from shortest longest p99 launches.median"},
    {"passes", "passes", neither, "How many times a warp went through the block or the read.", ""},
    {"records", "records", neither, "The entries that the tool wrote to its trace.",
     "`warpglass report TRACE --format csv` lists them.", "addresses"},
    {"path", "path", neither, "The whole sequence of blocks that a warp ran, from entry to exit.",
     "Many different paths mean uneven work.", "paths.length paths.start"},
};

constexpr Term kMemory[] = {
    {"requests", "request", lower, "One warp's access to memory.",
     "Wider loads, such as of four floats, need fewer.", "requests"},
    {"sectors", "sectors", lower,
     "The 32-byte pieces in which global memory is moved. The ideal is the fewest that could hold "
     "what a request asked for.",
     "Have neighbouring lanes touch neighbouring addresses.", "ideal_sectors coalescing"},
    {"cache_lines", "cache lines", lower, "The 128-byte lines that a request touches.",
     "Have neighbouring lanes touch neighbouring addresses, and align rows.", "lines ideal_lines"},
    {"stride", "stride", lower, "The distance in bytes between neighbouring lanes' addresses.",
     "Swap the indices or change the layout, so that it is one element."},
    {"conflicts", "bank conflicts", lower,
     "Lanes that want different words of one bank of shared memory take turns, a wavefront each. "
     "Each turn beyond the ideal is a conflict.",
     "Pad each row by one word.", "wavefronts ideal_wavefronts"},
    {"footprint", "footprint", lower, "The memory that a launch touches at least once.",
     "Work in pieces that fit the cache.",
     "footprint.bytes shared_footprint.bytes read_bytes written_bytes"},
    {"reuse", "reuse distance", lower,
     "The number of other lines that were touched between two touches of a line.",
     "Work in tiles, so that data is used again while it is still in the cache.",
     "reuse.from touches"},
    {"hit_rate", "hit rate", higher, "The share of the bytes read that a cache had, by a model.",
     "Work in tiles. Data that is read only once cannot hit.", "l1_hit_bytes l2_hit_bytes"},
    {"shared", "shared memory", neither,
     "Fast memory on each core, which the lanes of a group share. OpenCL calls it local memory.",
     "Keep in it what a group reads more than once. Too much of it lowers occupancy.",
     "shared_bytes local-memory"},
    {"l1", "L1 cache", lower,
     "The small cache on each core. All requests for global and private memory go through it.",
     "Near its peak, keep values in registers, and coalesce accesses.", "l1_read_bytes"},
    {"l2", "L2 cache", lower, "The cache that all cores share. Its traffic is modelled.",
     "Near its peak, use data again within a group.", "l2_read_bytes l2_written_bytes"},
    {"dram", "DRAM", lower, "The device's main memory, and its slowest. Its traffic is modelled.",
     "Near its peak, only fewer bytes help: fuse kernels, or use smaller types.",
     "dram_read_bytes dram_written_bytes"},
};

constexpr Term kRoofline[] = {
    {"roofline", "roofline", neither,
     "A kernel's FLOP/s against its FLOPs for each byte, under the limits of the device.",
     "Under a slope, move fewer bytes. Under a flat roof, do less arithmetic. Far below both, look "
     "at occupancy and latency."},
    {"roof", "roof", neither,
     "The highest rate that Warpglass measured on the device, for one kind of arithmetic or "
     "memory.",
     "A kernel near a roof gets faster only by using less of that.", "ceiling"},
    {"intensity", "arithmetic intensity", higher,
     "FLOPs for each byte that a level of memory moves.",
     "Do more with each value while it is at hand: work in tiles, or fuse kernels."},
    {"flop_rate", "FLOP/s", higher, "A launch's FLOPs over its unmodified time.",
     "Compare it with the roof of its precision.", "flops_per_second"},
    {"bandwidth", "bandwidth", higher, "A launch's bytes over its unmodified time.",
     "Compare it with the roof of that level.", "per_second"},
    {"peak_share", "share of peak", higher,
     "The rate that the kernel reached, over the roof. It can pass 100%, as where many lanes read "
     "one address.",
     "Over about 70%, that roof is the limit. If all shares are low, the kernel waits: look at "
     "occupancy and latency.",
     "nearest"},
};

constexpr Term kOccupancy[] = {
    {"occupancy", "occupancy", higher,
     "The share of a core's warp slots that a launch can fill, by a model. More warps hide more "
     "latency.",
     "Ease the limiter. A kernel that is bound by bandwidth or arithmetic gains nothing from it.",
     "theoretical_occupancy core_occupancy",
     "Occupancy is the share of warp slots in use. More warps hide more latency, but a kernel that "
     "is bound by bandwidth or arithmetic gains nothing from them. These figures are modelled."},
    {"device_occupancy", "device occupancy", higher,
     "The share of the whole device's warp slots in use: at its fullest, or on average if every "
     "wave takes as long.",
     "If it is below a core's occupancy, launch more groups.", "peak_occupancy average_occupancy"},
    {"limiter", "limiter", neither,
     "The resource of a core that runs out first as groups are added.",
     "Only using less of this one raises occupancy.", "limiters"},
    {"registers", "registers", lower, "The fastest storage, of which each lane has its own.",
     "Fewer let more warps fit, as with `__launch_bounds__`. Too few make values spill to memory."},
    {"waves", "waves", neither,
     "A wave is as many groups as the device holds at once. A last one that is not full leaves "
     "cores idle.",
     "Launch many waves, or a whole number of them."},
    {"achieved_occupancy", "achieved occupancy", higher,
     "The share of warp slots that were taken, while a core held any warp. A warp counts from its "
     "modelled arrival to its measured end.",
     "If it is far below the modelled occupancy, warps end unevenly or groups are too few.",
     "warp_cycles/slot_cycles"},
    {"in_flight", "warps in flight", higher,
     "The mean number of warps that had started and not ended.",
     "If it sags, launch more groups, and even out their work.", "warp_cycles active_cycles"},
    {"running_warps", "running warps", higher,
     "The warps on a core that have run their first instruction and not yet ended. Those that hold "
     "a slot and still wait for their first turn are left out, so occupancy can be higher.",
     "Pale stretches are lost time: launch more groups, and even out their work.",
     "running_cycles"},
    {"waiting_warps", "warps that wait to start", neither,
     "The part of the achieved occupancy that comes from warps with a slot but no turn yet. No "
     "probe sees them, so their arrival is modelled.",
     "A large part means that older warps keep the core busy: more occupancy would gain nothing.",
     "waiting_cycles"},
    {"cores_used", "cores used", higher, "The share of the device's cores that got a warp.",
     "Launch at least as many groups as there are cores.", "used_cores"},
    {"core_imbalance", "imbalance between cores", lower,
     "The share of the launch in which the cores that were used stood empty.",
     "Use more and smaller groups, so that the work evens out.", "idle_cycles"},
    {"tail", "tail", lower,
     "The launch's last stretch, with at most half of its peak of warps in flight.",
     "Use more groups, or start the slowest ones first.", "tail_cycles"},
};

constexpr Term kAnalysis[] = {
    {"live_registers", "live registers", lower,
     "The registers whose values are still needed at some point of the code. The fullest point "
     "sets how many the kernel must have.",
     "Find that line with `analyze --all`, and compute values nearer to their use.",
     "peak_live_registers live-at-peak"},
    {"scalar_registers", "scalar registers", neither,
     "Registers that a warp has once, for values that are the same in all its lanes."},
    {"spills", "spills", lower,
     "Values that the compiler keeps in scratch memory because they did not fit in registers.",
     "Allow more registers, unroll less, or keep fewer values live at once.", "spill_bytes"},
    {"scratch", "scratch", lower,
     "A lane's private part of device memory, for spills and for arrays with a computed index. "
     "CUDA calls it local memory.",
     "Index small arrays with constants, so that they can stay in registers.", "scratch_bytes"},
    {"fetch_depth", "fetch depth", lower,
     "The longest chain of global or texture reads in which each needs the result of the last.",
     "Each link is a wait for memory: shorten the chain, or keep more warps in flight."},
    {"alu_fetch_ratio", "ALU:fetch", neither,
     "The cycles of arithmetic over those of fetching, on that target. At 1 they are balanced.",
     "Above 1, save arithmetic. Below 1, fetch less or choose a cheaper texture filter."},
    {"cycles_per_warp", "cycles a warp", lower,
     "The modelled cycles of a whole core for each warp that it finishes, with the others in "
     "flight beside it.",
     "Relieve the bottleneck. `analyze --all` gives the cycles of each unit."},
    {"bottleneck", "bottleneck", neither,
     "What the model takes to limit a kernel: compute or memory if such a unit is busy for most of "
     "the time, and otherwise latency.",
     "Give that unit less to do. Against latency, keep more warps or more loads in flight."},
    {"lanes_per_second", "lanes a second", higher,
     "How many lanes the whole device would finish in a second, or in a tick of its clock.",
     "Compare it between targets, or between two forms that do the same work in a lane.",
     "lanes_per_clock lanes-a-clock"},
    {"trips", "trips", neither,
     "How often a loop of the source repeats. Unrolled machine code does several in each turn.",
     "Where they are assumed, give `--trips` a number or the result of a run.", "turns"},
};

}  // namespace

std::span<const Term> glossary() {
  static const std::vector<Term> kAll = [] {
    std::vector<Term> all;
    const auto add = [&](std::string_view topic, std::span<const Term> terms) {
      for (const Term& term : terms) all.emplace_back(term).topic = topic;
    };
    add("Words", kWordTerms);
    add("The verdict", kVerdict);
    add("Times", kTimes);
    add("The host", kHost);
    add("Sensors", kSensors);
    add("Counts", kCounts);
    add("Memory", kMemory);
    add("Roofline", kRoofline);
    add("Occupancy", kOccupancy);
    add("Analysis without the GPU", kAnalysis);
    return all;
  }();
  return kAll;
}

}  // namespace warpglass::report
