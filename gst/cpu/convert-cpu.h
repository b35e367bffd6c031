/* The CPU back end of convert-op.h. */
#pragma once

#include <glib.h>

#include "convert.h"

/* What a kernel is specialised to. */
typedef struct {
  HvFormat format;
  HvType type;
  int channels;
  HvFilter filter;
  gboolean antialias;
} HvConvertKind;

typedef struct HvConvertCpu HvConvertCpu;

/* Tabulates the weights of @mapping. */
HvConvertCpu *hv_convert_cpu_new(const HvConvertKind *kind, const HvMapping *mapping);
void hv_convert_cpu_free(HvConvertCpu *cpu);

void hv_convert_cpu_run(HvConvertCpu *cpu, const HvConvertArgs *args, guint frame);
