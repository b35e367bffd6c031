/* Switching between stacks. A 4K frame takes millions of switches, and swapcontext() makes a system
 * call for each, so it serves only where there is nothing faster. */
#pragma once

#include <stddef.h>

#ifdef __x86_64__

typedef struct {
  void *stack, *frame, *resume;
} Context;

static inline void context_init(Context *context, char *stack, size_t size, void (*entry)(void)) {
  /* As after a call: the top of the stack holds a return address, here a zero that ends traces. */
  *context = (Context){stack + size - sizeof(void *), NULL, (void *)entry};
}

/* Naming every other register as clobbered leaves the compiler to save those that are in use. */
static inline void context_switch(Context *from, Context *to) {
  __asm__ volatile("leaq 1f(%%rip), %%rax\n"
                   "movq %%rsp, 0(%0)\n"
                   "movq %%rbp, 8(%0)\n"
                   "movq %%rax, 16(%0)\n"
                   "movq 0(%1), %%rsp\n"
                   "movq 8(%1), %%rbp\n"
                   "jmpq *16(%1)\n"
                   "1:"
                   : "+D"(from), "+S"(to)
                   :
                   : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
                     "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                     "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}

#else

#include <ucontext.h>

typedef ucontext_t Context;

static inline void context_init(Context *context, char *stack, size_t size, void (*entry)(void)) {
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  context->uc_link = NULL;
  makecontext(context, entry, 0);
}

static inline void context_switch(Context *from, Context *to) {
  swapcontext(from, to);
}

#endif
