/* HvElement's dealings with its neighbours over caps and memory. */
#pragma once

#include "base/element.h"

/* Configures the element for its caps, and sets those that go out. Fails without an error if it was
 * interrupted. */
gboolean hv_negotiate(HvElement *self, GError **error);

/* Whether @event has to wait until there are caps downstream, when hv_negotiate() sends it. */
gboolean hv_event_follows_caps(GstEvent *event);

gboolean hv_answer_caps(HvElement *self, GstQuery *query);
gboolean hv_answer_accept_caps(GstPad *pad, GstQuery *query);
gboolean hv_answer_allocation(HvElement *self, GstQuery *query);

gboolean hv_pad_is_flushing(GstPad *pad);
