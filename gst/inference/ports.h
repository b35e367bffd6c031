/* A model's input and outputs, as they stand in caps. */
#pragma once

#include "inference/plan.h"

/* The tensors that @model takes, the preferred first. A payload has any number of rows, and a
 * frame one or a varying number. */
GstCaps *hv_model_input_caps(const HvModel *model, gboolean on_frame);

/* Fills in the row and the fixed size of @spec for tensors of @shape, if its model takes those. */
gboolean hv_plan_spec_fit(HvPlanSpec *spec, const HvShape *shape, GError **error);

/* How many of the spec's rows a tensor of @shape has. May be free. */
gint64 hv_plan_spec_count_rows(const HvPlanSpec *spec, const HvShape *shape);

/* The index of the output called @name, which may be NULL if there is only one; or -1. */
int hv_model_find_output(const HvModel *model, const char *name, GError **error);

/* Output @index of @plan for @rows. On a frame, a lone classifier's output gets the id and the rank
 * that upstream's decoder knows, unless a .modelinfo names it. Unless there is just one row, an
 * output with no dimension for rows gets one. */
HvPort hv_model_output_port(const HvModel *model, const HvPlan *plan, guint index, gint64 rows,
                            gboolean on_frame);

/* The shape at @port of one tensor, which holds @rows times the model's @row. */
HvShape hv_port_shape_for(const HvPort *port, const HvShape *row, gint64 rows);

/* The group that @ports, the model's outputs, are in on a frame. */
const char *hv_model_output_group(const HvModel *model, const HvPort *ports);
