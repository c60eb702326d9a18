/* Adds our encoders to a program that links libavcodec dynamically, through LD_PRELOAD.
 *
 * Every process that inherits the variable loads this library. So it exports nothing and needs only the C library: an
 * exported function would also catch the calls meant for a libavcodec that Python or GStreamer loads later, and a
 * library that it needed would take the place of the process's own copy.
 *
 * A codec's structure is private, and changes even within a major version. Only if the program starts with the
 * libavcodec whose source this was built with are the encoders loaded, and the program's calls led to them. */
#include "preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libavcodec/version.h"

/* The encoders, beside this library. */
static const char kCodecsLibrary[] = "libwarpenc_codecs.so";

/* NULL unless the program starts with libavcodec. */
__attribute__((weak)) unsigned avcodec_version(void);

typedef struct Codecs {
  const Replacement* replacements;
  Elf64_Addr base; /* Of their library, whose own calls must still reach libavcodec. */
} Codecs;

/* The program, or one of its libraries. */
typedef struct Object {
  Elf64_Addr base;
  const Elf64_Dyn* dynamic;
  Elf64_Addr read_only_start; /* The pages that the loader locked once it had filled them in. */
  Elf64_Addr read_only_end;
} Object;

static Elf64_Addr page_of(Elf64_Addr address) { return address - address % (Elf64_Addr)getpagesize(); }

static Object object_of(const struct dl_phdr_info* info) {
  Object object = {.base = info->dlpi_addr};
  for (const Elf64_Phdr* segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; ++segment) {
    const Elf64_Addr start = object.base + segment->p_vaddr;
    if (segment->p_type == PT_DYNAMIC) object.dynamic = (const Elf64_Dyn*)start;
    if (segment->p_type != PT_GNU_RELRO) continue;
    object.read_only_start = page_of(start);
    object.read_only_end = page_of(start + segment->p_memsz);
  }
  return object;
}

/* 0 if the object has no such entry. */
static Elf64_Xword value_of(const Object* object, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = object->dynamic; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/* The loader has added the base to these addresses, except where it could not write to them. */
static const void* table_of(const Object* object, Elf64_Sxword tag) {
  const Elf64_Addr address = value_of(object, tag);
  return (const void*)(address < object->base ? object->base + address : address);
}

/* Returns -1 and sets errno if it fails. */
static int fill_slot(const Object* object, Elf64_Addr slot, void (*function)(void)) {
  const int is_locked = slot >= object->read_only_start && slot < object->read_only_end;
  if (is_locked && mprotect((void*)page_of(slot), getpagesize(), PROT_READ | PROT_WRITE) != 0) return -1;
  *(void (**)(void))slot = function;
  return is_locked ? mprotect((void*)page_of(slot), getpagesize(), PROT_READ) : 0;
}

/* An object calls another's function through a slot, which one of its relocations names. */
static int redirect(const Object* object, Elf64_Sxword table_tag, Elf64_Sxword size_tag, const Codecs* codecs) {
  const Elf64_Rela* relocations = table_of(object, table_tag);
  const Elf64_Sym* symbols = table_of(object, DT_SYMTAB);
  const char* names = table_of(object, DT_STRTAB);
  const size_t count = value_of(object, size_tag) / sizeof *relocations;
  for (size_t i = 0; i < count; ++i) {
    const Elf64_Sym* symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    if (symbol->st_name == 0 || symbol->st_shndx != SHN_UNDEF) continue;
    for (const Replacement* each = codecs->replacements; each->name; ++each) {
      if (strcmp(names + symbol->st_name, each->name) != 0) continue;
      if (fill_slot(object, object->base + relocations[i].r_offset, each->function) != 0) return -1;
    }
  }
  return 0;
}

static int redirect_object(struct dl_phdr_info* info, size_t size, void* data) {
  (void)size;
  const Codecs* codecs = data;
  const Object object = object_of(info);
  if (object.base == codecs->base) return 0;
  return redirect(&object, DT_JMPREL, DT_PLTRELSZ, codecs) || redirect(&object, DT_RELA, DT_RELASZ, codecs);
}

/* Returns NULL, or else the cause of the failure. */
static const char* add_encoders(void) {
  void* library = dlopen(kCodecsLibrary, RTLD_LAZY | RTLD_LOCAL);
  struct link_map* map = NULL;
  if (!library || dlinfo(library, RTLD_DI_LINKMAP, (void*)&map) != 0) return dlerror();
  Codecs codecs = {dlsym(library, "warpenc_replacements"), map->l_addr};
  if (!codecs.replacements) return dlerror();
  return dl_iterate_phdr(redirect_object, &codecs) == 0 ? NULL : strerror(errno);
}

static int asks_for_our_encoders(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "h264_warpenc") == 0 || strcmp(argv[i], "mpeg4_warpenc") == 0) return 1;
  }
  return 0;
}

/* glibc hands a constructor the program's arguments. */
__attribute__((constructor)) static void start(int argc, char** argv) {
  if (!avcodec_version) return;
  const unsigned found = avcodec_version();
  if (AV_VERSION_MAJOR(found) == LIBAVCODEC_VERSION_MAJOR && AV_VERSION_MINOR(found) == LIBAVCODEC_VERSION_MINOR) {
    const char* failure = add_encoders();
    if (failure) fprintf(stderr, "warpenc: the preloaded library cannot add its encoders: %s\n", failure);
  } else if (asks_for_our_encoders(argc, argv)) {
    fprintf(stderr,
            "warpenc: the preloaded library was built for libavcodec %d.%d, and this is %u.%u: build it again\n",
            LIBAVCODEC_VERSION_MAJOR, LIBAVCODEC_VERSION_MINOR, AV_VERSION_MAJOR(found), AV_VERSION_MINOR(found));
  }
}
