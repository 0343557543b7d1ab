#include "store/schema.h"

namespace warpglass::store {

const char* schema() {
  return R"sql(
CREATE TABLE run (version TEXT, command TEXT, directory TEXT, host TEXT, started TEXT, tools TEXT,
  launches TEXT, counting INT, passes INT, wall_ns INT, exit_status INT, signal INT);
CREATE TABLE run_details (zero_ns INT, rank INT, ranks INT, job TEXT, scope TEXT);
CREATE TABLE notices (code TEXT, text TEXT, remedy TEXT, count INT);

CREATE TABLE processes (id INTEGER PRIMARY KEY, pid INT, parent_pid INT, api TEXT, command TEXT,
  pass INT, start_ns INT, end_ns INT, dropped_records INT);
CREATE TABLE devices (id INTEGER PRIMARY KEY, api TEXT, name TEXT, driver TEXT, cores INT);
CREATE TABLE ceilings (device INT, name TEXT, per_second INT);
CREATE TABLE ceiling_sources (device INT, measured TEXT, remark TEXT, remedy TEXT);
CREATE TABLE queues (id INTEGER PRIMARY KEY, process INT, device INT, out_of_order INT);
CREATE TABLE kernels (id INTEGER PRIMARY KEY, api TEXT, name TEXT, code_hash INT);
CREATE TABLE shapes (id INTEGER PRIMARY KEY, lanes_x INT, lanes_y INT, lanes_z INT,
  group_x INT, group_y INT, group_z INT);
CREATE TABLE launch_resources (process INT, queue INT, kernel INT, shape INT, launches INT,
  family TEXT, registers INT, shared_bytes INT, carveout INT);
CREATE TABLE call_names (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE calls (id INTEGER PRIMARY KEY, process INT, thread INT, name INT, kind INT,
  start_ns INT, duration_ns INT, overhead_ns INT, status INT, bytes INT);
CREATE TABLE call_totals (process INT, name INT, count INT, errors INT, bytes INT, time_ns INT,
  max_ns INT);
CREATE TABLE commands (process INT, call INT, queue INT, kind INT, kernel INT, shape INT,
  instrumented INT, bytes INT, state INT, status INT, start_ns INT, duration_ns INT,
  origin INT, scope INT, source INT, destination INT);
CREATE TABLE overheads (process INT, thread INT, start_ns INT, duration_ns INT);
CREATE TABLE spans (kind INT, process INT, thread INT, start_ns INT, end_ns INT);

CREATE TABLE range_names (id INTEGER PRIMARY KEY, parent INT, domain TEXT, name TEXT);
CREATE TABLE ranges (process INT, thread INT, name INT, kind INT, start_ns INT, duration_ns INT,
  closed INT, overhead_ns INT);
CREATE TABLE scopes (id INT, range_name INT);
CREATE TABLE python_lines (id INTEGER PRIMARY KEY, file TEXT, line INT, function TEXT, text TEXT);
CREATE TABLE origins (id INTEGER PRIMARY KEY, operators TEXT, backward INT, own_line INT,
  library_line INT);

CREATE TABLE host_ticks (id INTEGER PRIMARY KEY, time_ns INT, length_ns INT, cpu_ns INT);
CREATE TABLE host_threads (id INTEGER PRIMARY KEY, pid INT, tid INT, name TEXT);
CREATE TABLE host_frames (id INTEGER PRIMARY KEY, name TEXT, module TEXT, file TEXT, line INT);
CREATE TABLE host_stacks (id INTEGER PRIMARY KEY, caller INT, frame INT);
CREATE TABLE host_samples (thread INT, first_tick INT, ticks INT, state INT, stack INT,
  inferred INT, taken_ns INT);
CREATE TABLE host_limits (code TEXT, text TEXT, remedy TEXT);

CREATE TABLE sensor_devices (id INT, address TEXT, name TEXT, driver TEXT, why_no_energy TEXT);
CREATE TABLE sensor_samples (device INT, start_ns INT, end_ns INT, energy_uj INT, power_mw INT,
  clock_mhz INT, memory_clock_mhz INT, temperature_c INT, memory_used_bytes INT,
  dram_bytes_per_s INT, busy_ppm INT, cores_active_ppm INT, cores_stalled_ppm INT,
  occupancy_ppm INT, tensor_ppm INT, throttled_by TEXT);

CREATE TABLE skips (kernel INT, reason TEXT, remedy TEXT);
CREATE TABLE driver_statistics (kernel INT, executable TEXT, name TEXT, description TEXT,
  value TEXT);
CREATE TABLE twins (id INTEGER PRIMARY KEY, kernel INT, code INT, isa TEXT, level TEXT,
  warp_size INT, launches INT);
CREATE TABLE code (id INTEGER PRIMARY KEY, bytes BLOB);
CREATE TABLE sources (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE files (twin INT, id INT, path TEXT, source INT, is_system INT,
  PRIMARY KEY (twin, id)) WITHOUT ROWID;
CREATE TABLE functions (twin INT, id INT, name TEXT, entry INT);
CREATE TABLE blocks (twin INT, id INT, function INT, first INT, size INT, callee INT, regroups INT);
CREATE TABLE edges (twin INT, from_block INT, to_block INT, kind TEXT, follows_guard INT);
CREATE TABLE instructions (twin INT, id INT, block INT, address INT, opcode TEXT, text TEXT,
  class TEXT, type TEXT, width INT, flops INT, guard INT, guard_negated INT);
CREATE TABLE accesses (twin INT, instruction INT, kind TEXT, space TEXT, bytes INT);
CREATE TABLE frames (twin INT, instruction INT, depth INT, file INT, line INT);

CREATE TABLE tool_tables (id INTEGER PRIMARY KEY, twin INT, tool TEXT, name TEXT);
CREATE TABLE tool_columns (tool_table INT, position INT, name TEXT, is_key INT,
  PRIMARY KEY (tool_table, position)) WITHOUT ROWID;
CREATE TABLE tool_rows (tool_table INT, row INT, part INT,
  v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11,
  PRIMARY KEY (tool_table, row, part)) WITHOUT ROWID;
CREATE VIEW tool_cells AS SELECT tool_table, row, position, CASE position % 12
    WHEN 0 THEN v0 WHEN 1 THEN v1 WHEN 2 THEN v2 WHEN 3 THEN v3 WHEN 4 THEN v4 WHEN 5 THEN v5
    WHEN 6 THEN v6 WHEN 7 THEN v7 WHEN 8 THEN v8 WHEN 9 THEN v9 WHEN 10 THEN v10 ELSE v11
  END AS value FROM tool_rows JOIN tool_columns USING (tool_table) WHERE position / 12 = part;
CREATE TABLE tool_views (id INTEGER PRIMARY KEY, twin INT, tool TEXT, title TEXT, table_name TEXT,
  sort_by TEXT, caption TEXT, is_modelled INT, is_detail INT, layout INT);
CREATE TABLE view_columns (tool_view INT, heading TEXT, name TEXT, format INT, per TEXT);
CREATE TABLE tool_notes (twin INT, tool TEXT, text TEXT);

CREATE TABLE kernel_hashes (kernel INT, hash INT);
CREATE TABLE twin_launches (id INTEGER PRIMARY KEY, twin INT, pid INT, number INT,
  lanes_x INT, lanes_y INT, lanes_z INT, group_x INT, group_y INT, group_z INT);
CREATE TABLE tool_coverage (twin_launch INT, tool TEXT, warp_size INT, warps_are_modelled INT,
  groups INT, recorded_groups INT, cut_records INT, cut_lifetimes INT);
CREATE TABLE trace_files (twin_launch INT, tool TEXT, name TEXT, path TEXT, records INT,
  addresses INT, bytes INT, lost_records INT, failure TEXT);
CREATE TABLE slices (id INTEGER PRIMARY KEY, kind INT, twin_launch INT, core INT, group_id INT,
  warp INT);
CREATE TABLE slice_tables (id INTEGER PRIMARY KEY, twin INT, tool TEXT, name TEXT, kind INT);
)sql";
}

}  // namespace warpglass::store
