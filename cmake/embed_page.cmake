# Run as a script: joins the files of the folder PAGE into the C++ file OUTPUT, which defines what
# output/html/assets.h declares.
cmake_policy(VERSION 3.25)

function(join_files pattern result)
  file(GLOB_RECURSE paths ${PAGE}/${pattern})
  # main.js alone runs anything when it is loaded, so it alone has to come last.
  if(${PAGE}/main.js IN_LIST paths)
    list(REMOVE_ITEM paths ${PAGE}/main.js)
    list(APPEND paths ${PAGE}/main.js)
  endif()
  set(joined "")
  foreach(path ${paths})
    file(READ ${path} text)
    string(APPEND joined "\n${text}")
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

function(define_asset name text)
  string(SHA256 hash "${text}")
  string(REGEX REPLACE "(..)" "0x\\1," hash ${hash})
  file(APPEND ${OUTPUT} "const Asset ${name}{R\"asset(${text})asset\", {${hash}}};\n")
endfunction()

join_files(*.html body)
join_files(*.css style)
join_files(*.js script)
# The modules become one, so their top-level names must differ.
string(REGEX REPLACE "\nimport {[^}]*} from \"[^\"]*\";" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")

file(WRITE ${OUTPUT} "#include \"output/html/assets.h\"\nnamespace ripwalk::output::html {\n")
define_asset(page_body "${body}")
define_asset(page_style "${style}")
define_asset(page_script "${script}")
file(APPEND ${OUTPUT} "}\n")
