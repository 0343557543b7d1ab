# Bundles web/ into a source file that defines report/html/assets.h, and names it in
# WARPGLASS_PAGE_ASSETS. Without the packages of `scripts/install build`, the script is empty.

set(web ${PROJECT_SOURCE_DIR}/web)
set(bundle ${PROJECT_BINARY_DIR}/web)
set(WARPGLASS_PAGE_ASSETS ${bundle}/assets.cpp)
set(embed ${CMAKE_CURRENT_LIST_DIR}/EmbedPages.cmake)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)

# The native program, which needs no Node.js.
file(GLOB esbuild CONFIGURE_DEPENDS ${web}/node_modules/@esbuild/linux-*/bin/esbuild)
if(esbuild)
  list(GET esbuild 0 esbuild)
  set(bundled ON)
  set(bundling COMMAND ${esbuild} page=src/main.tsx workbench=src/serve/main.tsx --bundle --minify
               --target=es2022 --log-level=warning --outdir=${bundle})
else()
  set(bundled OFF)
  message(WARNING "Building without the HTML report, as web/node_modules lacks its packages. "
                  "`scripts/install build` fetches them with npm.")
endif()

add_custom_command(
  OUTPUT ${WARPGLASS_PAGE_ASSETS} ${bundling}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${bundle} -DWEB=${web} -DBUNDLED=${bundled} -P ${embed}
  WORKING_DIRECTORY ${web}
  DEPENDS ${web_sources} ${web}/package-lock.json ${web}/tsconfig.json ${embed}
  COMMENT "Bundling the HTML report")
