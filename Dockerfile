FROM python:3.14-slim

RUN --mount=type=bind,target=/source \
    cp -r /source /tmp/source \
    && pip install --no-cache-dir "/tmp/source[workers]" \
    && rm -r /tmp/source \
    && useradd --uid 10001 --create-home graphsvc \
    && install -d -o graphsvc -m 700 /data

USER 10001
WORKDIR /data
ENV PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["graphsvc", "--help"]
