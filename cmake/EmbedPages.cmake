# Writes FOLDER/assets.cpp from the style sheets in WEB and, if BUNDLED, from the scripts in FOLDER.

foreach(sheet base parts views code charts)
  file(READ ${WEB}/src/styles/${sheet}.css text)
  string(APPEND style "${text}")
endforeach()
file(READ ${WEB}/src/styles/serve.css workbench_style)

if(BUNDLED)
  file(READ ${FOLDER}/page.js script)
  file(READ ${FOLDER}/workbench.js workbench_script)
  # Each page is a copy of the libraries in it, and so must carry their licences.
  set(packages ${WEB}/node_modules)
  file(GLOB licences RELATIVE ${packages} ${packages}/d3-*/LICENSE ${packages}/fzstd/LICENSE
       ${packages}/internmap/LICENSE ${packages}/preact/LICENSE)
  foreach(licence ${licences})
    file(READ ${packages}/${licence} text)
    string(APPEND script "/* ${licence}\n${text}*/\n")
    string(APPEND workbench_script "/* ${licence}\n${text}*/\n")
  endforeach()
endif()

file(WRITE ${FOLDER}/assets.cpp "#include \"report/html/assets.h\"
namespace warpglass::report {
std::string_view page_script() { return R\"bundled(${script})bundled\"; }
std::string_view page_style() { return R\"bundled(${style})bundled\"; }
std::string_view workbench_script() { return R\"bundled(${workbench_script})bundled\"; }
std::string_view workbench_style() { return R\"bundled(${workbench_style})bundled\"; }
}
")
