#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE(hipargmax);
GST_ELEMENT_REGISTER_DECLARE(hipbrightness);
GST_ELEMENT_REGISTER_DECLARE(hipclassify);
GST_ELEMENT_REGISTER_DECLARE(hipdetect);
GST_ELEMENT_REGISTER_DECLARE(hipeventsink);
GST_ELEMENT_REGISTER_DECLARE(hipinference);
GST_ELEMENT_REGISTER_DECLARE(hipisinf);
GST_ELEMENT_REGISTER_DECLARE(hipmotion);
GST_ELEMENT_REGISTER_DECLARE(hipmultinomial);
GST_ELEMENT_REGISTER_DECLARE(hipoverlay);
GST_ELEMENT_REGISTER_DECLARE(hipshape);
GST_ELEMENT_REGISTER_DECLARE(hiptensorconvert);
GST_ELEMENT_REGISTER_DECLARE(hiptrack);

/* Defines the type of an element whose struct is @Type and whose class is its parent's. */
#define HV_DEFINE_ELEMENT(Type, prefix, name, ParentClass, parent_type)                            \
  typedef ParentClass Type##Class;                                                                 \
  G_DEFINE_FINAL_TYPE(Type, prefix, parent_type)                                                   \
  GST_ELEMENT_REGISTER_DEFINE(name, #name, GST_RANK_NONE, prefix##_get_type())
