/* Puts a file into the object, with a zero after it. skw_embed, in Skyweft.cmake, gives its path.
 */
#ifndef SKW_EMBED_H
#define SKW_EMBED_H

#define EMBED(name, path)                                                                          \
  __asm__(".pushsection .rodata\n.balign 64\n" #name ":\n.incbin \"" path                          \
          "\"\n.byte 0\n.popsection");                                                             \
  extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(*-macro-parentheses) */

#endif
