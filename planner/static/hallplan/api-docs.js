const holder = document.getElementById("api-docs");

SwaggerUIBundle({
  domNode: holder,
  url: holder.dataset.schema,
  docExpansion: "none",
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = holder.dataset.csrf;
    return request;
  },
});
