#include "Calls.h"
#include "Rewrite.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace secmpi {
namespace {

/// "file:line", or an empty string.
std::string placeOf(const CallBase &Site) {
  if (const MDNode *Location = Site.getMetadata("srcloc"); Location && host().DescribeLocation)
    return host().DescribeLocation(
        mdconst::extract<ConstantInt>(Location->getOperand(0))->getZExtValue());
  if (const DILocation *Location = Site.getDebugLoc())
    return (Location->getFilename() + ":" + Twine(Location->getLine())).str();
  return {};
}

void annotateCalls(Function &Callee, const Options &Chosen) {
  SmallString<128> Profile(Chosen.Profile);
  // The linker may run in another folder.
  if (!Profile.empty() && sys::fs::make_absolute(Profile))
    Profile = Chosen.Profile;
  for (User *U : Callee.users()) {
    auto *Site = dyn_cast<CallBase>(U);
    if (!Site || Site->getCalledOperand() != &Callee)
      continue;
    auto Set = [&](StringRef Name, StringRef Value) {
      if (!Value.empty())
        Site->addFnAttr(Attribute::get(Site->getContext(), Name, Value));
    };
    Set(attribute::Place, placeOf(*Site));
    Set(attribute::Specialize, modeName(Chosen.Specialize));
    Set(attribute::Profile, Profile);
    Site->setMetadata("srcloc", nullptr);
  }
}

/// Undoes the attribute with which the front end makes Clang record where each call is.
void removeLocationRequest(Function &Callee) {
  if (Callee.getFnAttribute("dontcall-warn").getValueAsString() == "secmpi")
    Callee.removeFnAttr("dontcall-warn");
}

} // namespace

bool renameCalls(Module &M, const Options &Chosen) {
  bool Changed = false;
  for (Function &Callee : make_early_inc_range(M)) {
    // An asm label's name starts with \01.
    const Call *Row = findCall(GlobalValue::dropLLVMManglingEscape(Callee.getName()));
    if (!Row || !Row->isRewritten())
      continue;
    removeLocationRequest(Callee);
    // A program's own MPI_Send is not ours to replace. The front end reports it.
    if (!Callee.isDeclaration())
      continue;
    if (Row->Class == CallClass::Sealed)
      annotateCalls(Callee, Chosen);
    if (GlobalValue *Renamed = M.getNamedValue(Row->Entry)) {
      Callee.replaceAllUsesWith(Renamed);
      Callee.eraseFromParent();
    } else {
      Callee.setName(Row->Entry);
    }
    Changed = true;
  }
  return Changed;
}

} // namespace secmpi
