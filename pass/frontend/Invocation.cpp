// Clang starts no front-end action for IR input, and tells a plugin nothing about it. The command
// line is then the only place to learn the plugin's arguments, and that the passes will not run.
#include "Options.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/raw_ostream.h"

#include <unistd.h>

using namespace llvm;

namespace secmpi {
namespace {

/// Either the driver's command line or that of `clang -cc1`.
struct Invocation {
  explicit Invocation(ArrayRef<const char *> Words);

  bool ReadsIR = false;
  bool HasPassPlugin = false;
  SmallVector<StringRef> PluginArguments;
};

Invocation::Invocation(ArrayRef<const char *> Words) {
  // "none" lets a file's name decide. -cc1 is always told the language, just before its input.
  StringRef Language = Words.size() > 1 && StringRef(Words[1]) == "-cc1" ? "" : "none";
  for (size_t I = 1; I < Words.size(); ++I) {
    StringRef Word = Words[I];
    auto TakeValue = [&] { return StringRef(I + 1 < Words.size() ? Words[++I] : ""); };
    if (Word.consume_front("-x"))
      Language = Word.empty() ? TakeValue() : Word;
    else if (Word.consume_front("-fplugin-arg-secmpi-"))
      PluginArguments.push_back(Word);
    else if (Word == "-plugin-arg-secmpi")
      PluginArguments.push_back(TakeValue());
    else if (Word.consume_front("-fpass-plugin="))
      HasPassPlugin |= sys::path::filename(Word).contains("secmpi");
    else if (is_contained({"-o", "--output", "-MF", "-MT", "-MQ", "-main-file-name", "-Xclang",
                           "-mlink-bitcode-file", "-mlink-builtin-bitcode"},
                          Word))
      TakeValue();
    else if (Word == "-" || !Word.starts_with("-"))
      ReadsIR |= Language == "ir" ||
                 (Language == "none" && (Word.ends_with(".ll") || Word.ends_with(".bc")));
  }
}

[[noreturn]] void stop(const Twine &Problem) {
  errs() << "secmpi: " << Problem << "\n";
  _exit(1);
}

} // namespace
} // namespace secmpi

/// Called by the loader, once.
extern "C" __attribute__((visibility("default"))) void secmpiSeeInvocation(int Count,
                                                                           char **Words) {
  using namespace secmpi;
  BumpPtrAllocator Storage;
  StringSaver Saver(Storage);
  SmallVector<const char *> Expanded(Words, Words + Count);
  cl::ExpandResponseFiles(Saver, cl::TokenizeGNUCommandLine, Expanded);
  Invocation This(Expanded);
  if (!This.ReadsIR)
    return;
  if (!This.HasPassPlugin)
    stop("-fplugin alone does not see LLVM IR, and would leave its MPI calls unencrypted; add "
         "-fpass-plugin=secmpi, or use secmpicc");
  for (StringRef Argument : This.PluginArguments)
    if (std::string Problem = host().Chosen.set(Argument); !Problem.empty())
      stop(Problem);
}
