/* Page-locked tensors, which a GPU can copy from while the program goes on.
 *
 * Such a copy may still be reading when the tensor's last reference goes. So released memory is not
 * used again until every device has finished the work that it had been given by then, and the
 * consumer need not take care of anything.
 *
 * A call to the driver can spoil a stream capture that the program has in progress. So opening,
 * tending and trimming, which make such calls, are for a consumer that is inside its loader. Any
 * thread may make and release tensors. */
#ifndef STK_EXCHANGE_PINNED_H
#define STK_EXCHANGE_PINNED_H

#include "core/tensor.h"

/* Fails without a CUDA driver and a device. See stk_cuda_open. */
STK_API bool stk_pinned_open(int preferred_device);

/* True the first time that it is called in a process, which may have many Lua states. */
STK_API bool stk_pinned_first_refusal(void);

/* As stk_tensor_new, once stk_pinned_open has succeeded. It may not be locked until tended. */
stk_tensor *stk_pinned_tensor_new(stk_dtype dtype, int dims, const int64_t *shape);

/* Locks the tensors made so far, and takes back what the devices have finished with. Call it once
 * for each batch, after that is made and before it is delivered. */
STK_API bool stk_pinned_tend(void);

/* Waits for the devices, and unlocks all memory that is not in use. */
STK_API void stk_pinned_trim(void);

#endif
