/* Swapping stand-ins for real values in a request's headers. */
#pragma once

#include "supervisor/gateway/request.h"
#include "supervisor/gateway/vault.h"

/* Whether the secret may go to this host, and its stand-in is in a header. */
bool request_wants(const struct request *request, const struct secret *secret, const struct host_rules *rules,
                   const struct authority *to);

void request_reveal(struct request *request, const struct secret *secret);
