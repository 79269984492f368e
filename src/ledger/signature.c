/* Runs `ssh-keygen -Y` to sign and verify. Runs in the cordon process. */
#include "ledger/signature.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "sandbox/config/custody.h"

/* WAIT_MS leaves time to type a passphrase or touch a security key. */
enum { ANSWER_LIMIT = 65536, WAIT_MS = 300000 };

const char *signature_path(const char *file)
{
	return mem_printf("%s.sig", file);
}

/*
 * Runs `ssh-keygen -Y WORDS` and returns its output, or NULL. `capture` gives its standard input,
 * so it signs or verifies the bytes that cordon holds even if the named file changes meanwhile.
 */
static const char *keygen(const char *const *words, struct capture capture, struct error *err)
{
	const struct strv agent_writable = custody_agent_writable(NULL);
	const struct strv env = custody_environment(&agent_writable);
	const char *program = custody_find("ssh-keygen", &agent_writable, err);
	struct strv argv = { 0 };

	if (!program) {
		if (!err->refusal)
			error_set(err,
				  "signatures need ssh-keygen on PATH; install OpenSSH's client");
		return NULL;
	}
	capture.env = &env;
	capture.limit = ANSWER_LIMIT;
	capture.timeout_ms = WAIT_MS;
	strv_add(&argv, program, "-Y", NULL);
	strv_add_array(&argv, words);
	if (process_capture(&argv, &capture, err) < 0)
		return NULL;
	if (capture.status == 0)
		return buf_text(&capture.out);
	const char *errors = buf_text(&capture.errors);

	error_set(err, "ssh-keygen: %.*s", (int)strcspn(errors, "\r\n"), errors);
	return NULL;
}

const char *signature_make(int fd, const char *key, struct error *err)
{
	const char *const words[] = { "sign", "-q", "-n", SIGNATURE_NAMESPACE, "-f", key, NULL };
	const char *signature = keygen(words, (struct capture){ .input_fd = &fd }, err);

	if (!signature)
		error_prefix(err, "cannot sign with %s", key);
	return signature;
}

const char *signature_check(const struct buf *bytes, const char *signature, const char *signers,
			    struct error *err)
{
	const char *const find[] = { "find-principals", "-s", signature, "-f", signers, NULL };
	struct buf unused = { 0 };

	/* Check for a small regular file first: ssh-keygen would block on a FIFO or a device. */
	if (file_read(signature, ANSWER_LIMIT, &unused, err) < 0)
		return NULL;
	const struct strv principals = strv_split(keygen(find, (struct capture){ 0 }, err), '\n');

	strv_foreach(principal, &principals) {
		const char *const verify[] = { "verify", "-n",	    SIGNATURE_NAMESPACE,
					       "-s",	 signature, "-f",
					       signers,	 "-I",	    principal,
					       NULL };

		if (keygen(verify, (struct capture){ .input = bytes }, err))
			return principal;
	}
	if (principals.count)
		error_prefix(err, "it does not match its signature");
	else
		error_prefix(err, "its signer is not found in %s", signers);
	return NULL;
}
