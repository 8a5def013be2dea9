#include "loader/profiler.h"

#include "base/memory.h"
#include "loader/direct.h"

#include <dlfcn.h>

/* The paths of those that the runtime's symbols lead to. Used only while it is being loaded. */
static struct {
  const char **paths;
  size_t count;
} uncovered;

/* The runtime's entry for a name such as PMPI_Send or pmpi_send_, or 0. */
static uintptr_t entry_behind(const secmpi_object *runtime, const char *name) {
  return secmpi_name_direct_function(name) ? secmpi_name_entry(runtime, name + 1) : 0;
}

/* A bare name may be anyone's C function. */
static bool is_wrapper(const secmpi_object *runtime, const char *name) {
  return secmpi_name_entry(runtime, name) && !secmpi_name_is_bare(name);
}

/* Under any spelling that `meaning` knows. */
static bool imports(const secmpi_object *object, const secmpi_function *function,
                    const secmpi_function *(*meaning)(const char *)) {
  secmpi_slot slot;
  for (size_t at = 0; secmpi_object_next_slot(object, &at, &slot);)
    if (slot.imported && meaning(slot.name) == function)
      return true;
  return false;
}

/* Through a shared slot, the runtime's own call of that PMPI_ function would come back to it. */
static bool all_imports_can_be_bound(const secmpi_object *runtime, const secmpi_object *object) {
  secmpi_slot slot;
  for (size_t at = 0; secmpi_object_next_slot(object, &at, &slot);) {
    const secmpi_function *function = slot.imported ? secmpi_name_direct_function(slot.name) : NULL;
    if (function && !function->plain && (slot.is_shared || !entry_behind(runtime, slot.name)))
      return false;
  }
  return true;
}

/* It has no import to pass that call on to, so it must find the next MPI_ function with dlsym. If
 * another object imports the PMPI_ one, that may be the way instead. */
static bool may_go_by_the_next(const secmpi_objects *all, const secmpi_function *function) {
  for (const secmpi_object *other = all->items; other < all->items + all->count; other++)
    if (secmpi_role_of(other) == SECMPI_ROLE_PROGRAM &&
        imports(other, function, secmpi_name_direct_function))
      return false;
  return true;
}

/* The function of that wrapper, if the object has no import to pass its calls on to. Else NULL. */
static const secmpi_function *looked_up(const secmpi_object *object, const char *wrapper) {
  const secmpi_function *function = secmpi_name_function(wrapper);
  return function && !imports(object, function, secmpi_name_direct_function) &&
                 !imports(object, function, secmpi_name_function)
             ? function
             : NULL;
}

/* Nothing hears of a look-up of a Fortran name, and a tool that imports the C names may still look
 * those up, so as not to need MPI's Fortran library. A tool that spells such a name in another way,
 * or in a second library, is missed, and those calls go out in clear. */
static bool may_look_up_direct_names(const secmpi_object *object, bool lacks_imports) {
  return secmpi_object_has_text(object, "pmpi_") || secmpi_object_has_text(object, "p%s") ||
         (lacks_imports &&
          (secmpi_object_has_text(object, "PMPI_") || secmpi_object_has_text(object, "P%s")));
}

static bool goes_around(const secmpi_object *object) {
  secmpi_slot slot;
  for (size_t at = 0; secmpi_object_next_slot(object, &at, &slot);) {
    const secmpi_function *function = slot.imported ? secmpi_name_direct_function(slot.name) : NULL;
    if (function && !function->plain)
      return true;
  }
  return false;
}

/* By a name that is not MPI's, so as a part of one tool. */
static bool calls_into(const secmpi_object *object, const secmpi_object *library) {
  secmpi_slot slot;
  for (size_t at = 0; secmpi_object_next_slot(object, &at, &slot);)
    if (slot.imported && secmpi_object_find(library, slot.name) && !secmpi_name_function(slot.name))
      return true;
  return false;
}

/* Such a part would hand the runtime's requests to MPI, and MPI's communicators to the runtime. */
static bool has_direct_part(const secmpi_objects *all, const secmpi_object *object) {
  for (const secmpi_object *other = all->items; other < all->items + all->count; other++)
    if (other != object && secmpi_role_of(other) == SECMPI_ROLE_PROGRAM &&
        calls_into(object, other) && goes_around(other))
      return true;
  return false;
}

static bool has_wrappers(const secmpi_object *runtime, const secmpi_object *object) {
  const Elf64_Sym *symbol;
  for (secmpi_walk walk = {0}; (symbol = secmpi_object_next_function(object, &walk));)
    if (is_wrapper(runtime, secmpi_object_name(object, symbol)))
      return true;
  return false;
}

/* Behind the runtime, the next MPI_ function may be that of a tool which must get no calls. */
static bool next_ones_fit(const secmpi_objects *all, const secmpi_object *object) {
  for (const secmpi_object *next = object + 1;
       object > all->runtime && next < all->items + all->count; next++) {
    secmpi_role role = secmpi_role_of(next);
    if (role == SECMPI_ROLE_MPI)
      break;
    if (role == SECMPI_ROLE_PROGRAM && has_wrappers(all->runtime, next) &&
        !secmpi_profiler_fits(all, next))
      return false;
  }
  return true;
}

bool secmpi_profiler_fits(const secmpi_objects *all, const secmpi_object *object) {
  bool wraps = false, lacks_imports = false;
  const Elf64_Sym *symbol;
  for (secmpi_walk walk = {0}; (symbol = secmpi_object_next_function(object, &walk));) {
    const char *name = secmpi_object_name(object, symbol);
    if (secmpi_name_direct_function(name)) /* a part of MPI that was linked statically */
      return false;
    if (!is_wrapper(all->runtime, name))
      continue;
    wraps = true;
    const secmpi_function *function = looked_up(object, name);
    if (!function)
      continue;
    lacks_imports = true;
    if (!may_go_by_the_next(all, function))
      return false;
  }
  if (!wraps || !all_imports_can_be_bound(all->runtime, object) || has_direct_part(all, object))
    return false;
  if (!secmpi_object_imports(object, "dlsym"))
    return !lacks_imports;
  /* It may be an MPI library that hides its PMPI_ names, and passes nothing on. */
  if (lacks_imports && secmpi_object_imports(object, "connect"))
    return false;
  return !may_look_up_direct_names(object, lacks_imports) &&
         (!lacks_imports || next_ones_fit(all, object));
}

void secmpi_profiler_confine(const secmpi_objects *all, const secmpi_object *profiler) {
  const Elf64_Sym *symbol;
  for (secmpi_walk walk = {0}; (symbol = secmpi_object_next_function(profiler, &walk));) {
    const char *name = secmpi_object_name(profiler, symbol);
    const secmpi_function *function =
        is_wrapper(all->runtime, name) ? looked_up(profiler, name) : NULL;
    if (function)
      secmpi_direct_forbid(function, profiler->path);
  }
}

secmpi_result secmpi_profiler_bind(const secmpi_objects *all, const secmpi_object *profiler) {
  secmpi_slot slot;
  for (size_t at = 0; secmpi_object_next_slot(profiler, &at, &slot);) {
    uintptr_t entry = slot.imported ? entry_behind(all->runtime, slot.name) : 0;
    if (entry)
      SECMPI_TRY(secmpi_object_write(profiler, slot.word, &entry, sizeof entry));
  }
  return SECMPI_OK;
}

/* Compiled calls go straight to the runtime, so a profiler would get some calls and no MPI_Init. */
static bool start_is_compiled(const secmpi_objects *all) {
  for (const secmpi_object *object = all->items; object < all->items + all->count; object++)
    if (secmpi_object_imports(object, "secmpi_Init") ||
        secmpi_object_imports(object, "secmpi_Init_thread"))
      return true;
  return false;
}

/* The profiler's definition of that name, if it has one and `now` is still the runtime's. Else 0.
 */
static uintptr_t wrapper_for(const secmpi_objects *all, const secmpi_object *profiler,
                             const char *name, uintptr_t now) {
  const Elf64_Sym *wrapper =
      is_wrapper(all->runtime, name) && now == secmpi_name_entry(all->runtime, name)
          ? secmpi_object_find(profiler, name)
          : NULL;
  return wrapper && ELF64_ST_TYPE(wrapper->st_info) == STT_FUNC
             ? secmpi_object_address(profiler, wrapper)
             : 0;
}

static secmpi_result rebind(const secmpi_objects *all, const secmpi_object *profiler,
                            const secmpi_object *user) {
  secmpi_slot slot;
  for (size_t at = 0; secmpi_object_next_slot(user, &at, &slot);) {
    uintptr_t wrapper =
        slot.is_copy ? 0 : wrapper_for(all, profiler, slot.name, secmpi_slot_value(&slot));
    if (wrapper)
      SECMPI_TRY(secmpi_object_write(user, slot.word, &wrapper, sizeof wrapper));
  }
  return SECMPI_OK;
}

secmpi_result secmpi_profiler_uncover(const secmpi_objects *all, const secmpi_object *profiler) {
  const secmpi_object *runtime = all->runtime;
  if (start_is_compiled(all))
    return SECMPI_OK;
  secmpi_profiler_confine(all, profiler);
  uncovered.paths = secmpi_realloc(uncovered.paths, uncovered.count + 1, sizeof *uncovered.paths);
  uncovered.paths[uncovered.count++] = profiler->path;
  secmpi_names_keep_entries(runtime);
  Elf64_Sym *symbol;
  for (secmpi_walk walk = {0}; (symbol = secmpi_object_next_function(runtime, &walk));) {
    uintptr_t wrapper = wrapper_for(all, profiler, secmpi_object_name(runtime, symbol),
                                    secmpi_object_address(runtime, symbol));
    Elf64_Addr value = wrapper - runtime->base;
    if (wrapper)
      SECMPI_TRY(secmpi_object_write(runtime, &symbol->st_value, &value, sizeof value));
  }
  for (const secmpi_object *user = all->items; user < all->items + all->count; user++)
    if (user != runtime)
      SECMPI_TRY(rebind(all, profiler, user));
  return SECMPI_OK;
}

secmpi_result secmpi_profiler_keep_loaded(void) {
  for (size_t i = 0; i < uncovered.count; i++)
    if (!dlopen(uncovered.paths[i], RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
      return secmpi_fail("cannot keep the profiler %s loaded: %s", uncovered.paths[i], dlerror());
  return SECMPI_OK;
}
