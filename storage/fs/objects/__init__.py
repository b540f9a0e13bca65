"""The filesystem of remote stores: S3, Google Cloud Storage, Azure and HDFS."""
