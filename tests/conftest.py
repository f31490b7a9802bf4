import tfcompat

tfcompat.install(api=1)
