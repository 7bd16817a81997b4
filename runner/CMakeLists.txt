verigate_module(runner
  failure.cpp project.cpp signals.cpp
  cli/arguments.cpp cli/commands.cpp
  gate/backend_choice.cpp gate/change_report.cpp gate/check_command.cpp gate/check_loop.cpp
  gate/check_record.cpp gate/confinement.cpp gate/gate.cpp gate/preconditions.cpp
  gate/staging.cpp
  git/libgit2.cpp git/libgit2_reader.cpp git/location.cpp git/objects.cpp git/patch.cpp
  git/program_reader.cpp git/repository.cpp git/state.cpp
  output/check_log.cpp output/console.cpp output/plain_text.cpp output/redactor.cpp
  output/secret_finder.cpp output/secrets.cpp output/writer.cpp
  store/files.cpp store/keys.cpp store/results.cpp store/state.cpp
  workspace/conversion.cpp workspace/coverage.cpp workspace/glob.cpp workspace/guard.cpp
  workspace/hash_cache.cpp workspace/hashing.cpp workspace/ignore_list.cpp
  workspace/isolated_view.cpp workspace/outputs.cpp workspace/parallel.cpp
  workspace/read_only.cpp workspace/rescue.cpp workspace/snapshot.cpp workspace/survey.cpp
  workspace/timestamps.cpp workspace/tree.cpp workspace/uncommitted.cpp workspace/walk.cpp)
target_compile_definitions(verigate_runner PRIVATE VERIGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(verigate_runner
  PUBLIC verigate::matrix verigate::sandbox verigate::receipts
  PRIVATE PkgConfig::git2 PkgConfig::re2 Poco::Foundation CLI11::CLI11 Threads::Threads)

add_executable(verigate cli/main.cpp)
target_link_libraries(verigate PRIVATE verigate::runner)
set_target_properties(verigate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
