# One image for the web process and the workers. docs/deploying.md says how to run it.
FROM python:3.11-slim

# The processor-only PyTorch. The default one brings gigabytes of CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir --no-deps --index-url "$TORCH_INDEX" "$(grep ^torch= requirements.txt)" \
    && pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home carsite \
    && install -d -o carsite -m 700 /data /cache

USER carsite
WORKDIR /data
ENV CARSITE_DATA_DIR=/data HF_HOME=/cache/huggingface NUMBA_CACHE_DIR=/cache/numba
VOLUME /data /cache
EXPOSE 8000
ENTRYPOINT ["carsite"]
CMD ["serve", "--host", "0.0.0.0"]
