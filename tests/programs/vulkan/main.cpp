// Runs the scenes that its arguments name.
#include <cstdio>

#include "scenes.h"

int main(int argc, char** argv) try {
  scenes::Scenes all;
  for (const auto add : {scenes::add_answers, scenes::add_compute, scenes::add_graphics,
                         scenes::add_objects, scenes::add_queues, scenes::add_rays})
    add(all);
  struct OneFeature {
    int type;
    void* next;
    VkBool32 is_on;
  };
  OneFeature objects{1000482000};
  OneFeature maintenance{1000545000};
  VkPhysicalDeviceExtendedDynamicState3FeaturesEXT states{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT};
  using example::vulkan::Gpu;
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "left_open") Gpu();  // The loader unloads the driver after it, and loads it again.
  Gpu gpu = first.starts_with("object") ? Gpu(scenes::kShaderObjects, &objects)
            : first == "newer_binds"    ? Gpu(scenes::kMaintenance6, &maintenance)
            : first.starts_with("coverage")
                ? Gpu(VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME, &states)
                : Gpu();
  for (const char* name : std::span(argv, argc).subspan(1)) all.at(name)(gpu);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
