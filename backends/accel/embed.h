/* Puts a file into the module, with a zero after it. The build makes the object depend on it. */
#ifndef SKW_ACCEL_EMBED_H
#define SKW_ACCEL_EMBED_H

#define EMBED(name, path)                                                                          \
  __asm__(".pushsection .rodata\n.balign 64\n" #name ":\n.incbin \"" path                          \
          "\"\n.byte 0\n.popsection");                                                             \
  extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(*-macro-parentheses) */

#endif
