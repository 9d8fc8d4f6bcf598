#include "cloud/gce/api/jwt.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/memory.h"

static void put_base64url(Buffer *text, const void *data, size_t size) {
    unsigned char *digits = memory_new(size / 3 + 2, 4);
    EVP_EncodeBlock(digits, data, (int)size);
    for (const unsigned char *at = digits; *at && *at != '='; at++)
        buffer_put_u8(text, *at == '+' ? '-' : *at == '/' ? '_' : *at);
    free(digits);
}

static void put_part(Buffer *token, const cJSON *json) {
    char *text = cJSON_PrintUnformatted(json);
    put_base64url(token, text, strlen(text));
    cJSON_free(text);
}

static EVP_PKEY *read_key(const char *pem) {
    char passphrase[] = ""; // without one, OpenSSL would ask on the terminal
    BIO *source = BIO_new_mem_buf(pem, -1);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(source, NULL, NULL, passphrase);
    BIO_free(source);
    return key;
}

static bool put_signature(Buffer *token, size_t start, EVP_PKEY *key) {
    size_t size = (size_t)EVP_PKEY_size(key);
    unsigned char *signature = memory_new(size, 1);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok =
        EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestSign(context, signature, &size, token->data + start, token->size - start) == 1;
    if (ok) {
        buffer_put_u8(token, '.');
        put_base64url(token, signature, size);
    }
    EVP_MD_CTX_free(context);
    free(signature);
    return ok;
}

bool jwt_sign(const cJSON *claims, const char *private_key, const char *key_id, Buffer *token,
              Error *error) {
    cJSON *header = cJSON_CreateObject();
    json_set_text(header, "alg", "RS256");
    json_set_text(header, "typ", "JWT");
    if (*key_id)
        json_set_text(header, "kid", key_id);
    size_t start = token->size;
    put_part(token, header);
    buffer_put_u8(token, '.');
    put_part(token, claims);
    cJSON_Delete(header);

    EVP_PKEY *key = read_key(private_key);
    bool ok = key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA && put_signature(token, start, key);
    EVP_PKEY_free(key);
    ERR_clear_error();
    return ok || error_set(error, ERROR_INPUT,
                           "private_key is not an RSA key in PEM form; download a new key file");
}
